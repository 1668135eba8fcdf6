"""May this call run?"""

from collections.abc import Sequence

from textual.events import Key

from agent_tui.events.live import ApprovalAsked
from agent_tui.events.plain import json_text
from agent_tui.events.values import Finding, Scope, Text
from agent_tui.system.controls import reveal
from agent_tui.ui.draw.lines import Line
from agent_tui.ui.draw.parts import Part, fact, joined, tabs
from agent_tui.ui.outline.captions import wrapped
from agent_tui.ui.questions.fields import InputFields
from agent_tui.ui.questions.sheet import QuestionScreen

_LONGEST_SUBJECT = 40


class ApprovalScreen(QuestionScreen):
    def __init__(self, question: ApprovalAsked) -> None:
        views = question.views or [Text(json_text(question.input), "json")]
        target = question.target
        if any(isinstance(view, Text) and target in view.text for view in views):
            target = ""
        elif len(target) > _LONGEST_SUBJECT:  # the title might cut it short
            views, target = [Text(target), *views], ""
        super().__init__(question, views)
        self._asked, verdict = question, question.verdict
        self._rules = verdict.suggestions
        self._scope: Scope = verdict.scope
        self._fields: InputFields | None = None
        self._problem = question.problem
        self.add_class("annotated")
        self.set_class(verdict.destructive, "destructive")
        mark = [("▲ destructive", "error bold")] * verdict.destructive
        self.entitle([(f"Allow {question.tool}?", "bold"), (f"  {target}", "")], mark)

    def show_choices(self) -> None:
        self._fields = None
        findings = self._asked.verdict.findings
        reasons = [finding for finding in findings if finding.decision == "ask"]
        named = len({finding.subject for finding in findings}) > 1
        why = [
            fact("" if n else "why", *_reason(finding, named=named))
            for n, finding in enumerate(reasons)
        ]
        # The scope comes first, where a rule that is cut short cannot take it along.
        scope, rules = f"for this {self._scope}: ", ", ".join(self._rules)
        self._annotate(why, [fact("always", (scope, ""), (rules, "code"))] * bool(rules))
        keys = [("y", "once"), *[("a", "always")] * bool(self._rules), ("n", "deny")]
        keys += [("r", "deny with reason"), ("e", "edit"), ("Esc", "deny and stop")]
        if rules:
            keys += [("c", "change the rule"), ("s", f"switch it to the {self._other_scope}")]
        self.keys.show_keys(*keys, ("Ctrl+O", "inspect"), most=6)

    def press(self, key: str) -> bool:
        match key:
            case "y" | "n":
                self.answer(key)
            case "a" if self._rules:
                self.answer("a", rules=self._rules, scope=self._scope)
            case "s" if self._rules:
                self._scope = self._other_scope
                self.show_choices()
            case "c" if self._rules:
                self._annotate([fact("always", ("one rule a line", "muted"))])
                self.ask_text(self._take_rules, "accept", reveal("\n".join(self._rules)))
            case "r":
                hint = "Tell the model why, or what to do instead"
                self.ask_text(lambda text: self.answer("r", text=text.strip()), "deny", "", hint)
            case "e":
                fields = InputFields(self._asked.input)
                self._edit(fields, fields.text)
            case _:
                return False
        return True

    def on_key(self, event: Key) -> None:
        if event.key == "tab" and (fields := self._fields):
            event.stop()
            if self._store(fields, self.editor.text):
                fields.step()
                self._edit(fields, fields.text)

    @property
    def _other_scope(self) -> Scope:
        return "session" if self._scope == "project" else "project"

    def _annotate(self, *groups: Sequence[Line]) -> None:
        """Each group has its share of the rows, so that none can crowd out the body."""
        groups += ([fact("problem", (self._problem, "error"))] * bool(self._problem),)
        self.notes.draw(
            lambda width: [
                row
                for lines in groups
                for row in wrapped(lines, width, max(self.app.size.height // 6, 2))
            ]
        )

    def _take_rules(self, text: str) -> None:
        self._rules = tuple(filter(None, map(str.strip, text.split("\n")))) or self._rules
        self.show_choices()

    def _edit(self, fields: InputFields, text: str) -> None:
        def accept(text: str) -> None:
            if self._store(fields, text):
                self.answer("e", input=fields.input())

        self._fields = fields
        names = tabs(fields.names, fields.names.index(fields.name))
        self._annotate([fact("field", *names, ("  as JSON" * fields.is_json, "warning"))])
        more = [("Tab", "next field")] * (len(fields.names) > 1)
        self.ask_text(accept, "use this input", text, "", *more)

    def _store(self, fields: InputFields, text: str) -> bool:
        try:
            fields.store(text)
        except ValueError as error:
            self._problem = str(error)
            self._edit(fields, text)
            return False
        self._problem = ""
        return True


def _reason(finding: Finding, *, named: bool) -> list[Part]:
    subject = finding.subject
    subject = subject if len(subject) <= _LONGEST_SUBJECT else subject[: _LONGEST_SUBJECT - 1] + "…"
    rule = joined((finding.rule not in finding.reason and finding.rule, finding.source))
    return [(f"{subject}  " * named, "code"), (finding.reason, ""), (rule and f"  {rule}", "muted")]
