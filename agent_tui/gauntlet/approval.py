"""Decides whether a call runs: hooks first, then the rules, then the user."""

import asyncio
from contextlib import AbstractContextManager
from typing import Literal

from msgspec.structs import replace

from agent_tui.events.commands import Answer
from agent_tui.events.durable import CallJudged, Event, Noticed
from agent_tui.events.live import ApprovalAsked
from agent_tui.events.values import Finding, Verdict, View
from agent_tui.gauntlet.proposal import Proposal
from agent_tui.hooks.outcome import Outcome
from agent_tui.settings.values import SettingsError
from agent_tui.tools.base import Call, Halt, ToolError

Decider = Literal["rules", "hook", "user", "mode", "timeout"]

_NO_RETRY = "Do not retry it or reach the same end another way."
_GO_ON = "Go on with what is allowed, and say at the end what you could not do."


class Denied(Exception):
    """The message is for the model."""

    def __init__(self, message: str, halt: Halt | None = None) -> None:
        super().__init__(message)
        self.halt = halt


class _Covered(Exception):
    """A rule that was saved for another call allows this one too."""


class Approval:
    def __init__(self, proposal: Proposal, *, may_ask: bool) -> None:
        self._proposal, self._workspace = proposal, proposal.workspace
        self._may_ask = may_ask
        self._verdict = Verdict("ask")

    async def decide(self) -> Verdict:
        """Returns only if the call may run."""
        while True:
            hooks = await self._proposal.fire("PreToolUse")
            await self._judge(hooks)
            if hooks.decision == "ask":
                finding = Finding("a hook", "ask", hooks.reason or "wants you asked")
                findings = (finding, *self._verdict.findings)
                self._verdict = replace(
                    self._verdict, decision="ask", findings=findings, suggestions=()
                )
            if self._verdict.decision == "allow":
                return self._allow("rules")
            if hooks.decision == "allow" and not self._verdict.binding:
                return self._allow("hook", hooks.reason)
            try:
                if verdict := await self._ask_hooks() or await self._ask_user():
                    return verdict
            except _Covered:
                return self._allow("rules")
            # The user edited the input, so it goes through everything again.

    async def _judge(self, hooks: Outcome) -> None:
        """Take a hook's new input, get the rules' verdict, and raise if anything denies."""
        proposal, workspace = self._proposal, self._workspace
        if hooks.input is not None and hooks.input != proposal.input:
            proposal.change(hooks.input, by="A hook")
        self._verdict = await workspace.host.policy.decide(
            proposal.tool.name, proposal.input, proposal.access, workspace.mode, workspace.cwd
        )
        if hooks.decision == "deny" or hooks.blocked is not None or hooks.halt is not None:
            reason = hooks.blocked or hooks.reason or hooks.halt or "it gave no reason"
            halt = None if hooks.halt is None else Halt("halted", hooks.halt)
            raise self._deny("hook", reason, f"A hook blocked this call: {reason}", halt)
        if self._verdict.decision == "deny":
            raise self._deny("rules", "", f"Denied. {self._reasons()}. {_NO_RETRY}")
        if workspace.read_only and not self._verdict.read_only:
            told = "Denied: you may only read, and this call could change something."
            raise self._deny("mode", "a read-only agent", told)

    async def _ask_hooks(self) -> Verdict | None:
        rules = [_as_claude_rule(rule) for rule in self._verdict.suggestions]
        suggestions = [{"type": "addRules", "rules": rules, "behavior": "allow"}] if rules else []
        hooks = await self._proposal.fire("PermissionRequest", permission_suggestions=suggestions)
        if hooks.decision not in ("allow", "deny") and hooks.halt is None:
            return None
        await self._judge(hooks)
        if self._verdict.binding:
            return None
        try:
            self._workspace.host.policy.remember(hooks.rules, "session")
        except ValueError as error:
            self._workspace.emit(Noticed(f"A hook's rule was not saved: {error}", "warning"))
        return self._allow("hook", hooks.reason)

    async def _ask_user(self) -> Verdict | None:
        proposal, workspace = self._proposal, self._workspace
        views = await proposal.tool.preview(proposal.args, Call(proposal.id, workspace))
        problem = ""
        while (answer := await self._answer(views, problem)).choice in ("a", "e"):
            try:
                if answer.choice == "a":
                    return self._allow_always(answer)
                proposal.change(answer.input or {}, by="The user")
                return None
            except (ToolError, ValueError, SettingsError) as error:
                problem = str(error)
        if answer.choice == "y":
            return self._allow("user", "allowed once")
        if not answer.choice:
            told = "The user denied this call and stopped the turn."
            raise self._deny("user", "denied and stopped", told, Halt("interrupted"))
        if answer.text:
            told = f"The user denied this call, and said: {answer.text}"
            raise self._deny("user", f"denied: {answer.text}", told)
        raise self._deny("user", "denied", f"The user denied this call. {_NO_RETRY}")

    async def _answer(self, views: tuple[View, ...], problem: str) -> Answer:
        call, workspace = self._proposal, self._workspace
        question = ApprovalAsked(
            call.id, call.tool.name, call.target, call.input, views, self._verdict, problem
        )
        needs = f"This call needs approval ({self._reasons()})"
        try:
            async with asyncio.timeout(workspace.host.settings.approval_timeout) as deadline:
                may_ask = self._may_ask and workspace.mode != "dontAsk"
                with self._until_covered(deadline):
                    if may_ask and (answer := await workspace.ask(question)):
                        return answer
        except TimeoutError:
            if self._verdict.decision == "allow":
                raise _Covered from None
            told = f"{needs}, and the user did not answer in time. {_GO_ON}"
            raise self._deny("timeout", "nobody answered in time", told) from None
        told = f"{needs}, and nobody can be asked. {_GO_ON}"
        raise self._deny("mode", "would ask, and nobody can be asked", told)

    def _until_covered(self, deadline: asyncio.Timeout) -> AbstractContextManager[None]:
        """Withdraws the question if the user says "always" to one that waits beside it."""
        call, workspace, host = self._proposal, self._workspace, self._workspace.host

        def follow(event: Event) -> None:
            approved = isinstance(event, CallJudged) and event.allowed and event.decider == "user"
            # Where a hook or an ask rule wants the question, no rule was offered.
            if approved and self._verdict.suggestions and not deadline.expired():
                verdict = host.policy.judge(
                    call.tool.name, call.input, call.access, workspace.mode, workspace.cwd
                )
                if verdict.decision == "allow":
                    self._verdict = verdict
                    deadline.reschedule(0)

        return host.log.listening(follow)

    def _allow_always(self, answer: Answer) -> Verdict:
        rules = answer.rules or self._verdict.suggestions
        scope = answer.scope if answer.rules else self._verdict.scope
        self._workspace.host.policy.remember(rules, scope)
        note = f"allowed for the {scope}: {', '.join(rules)}" if rules else "allowed once"
        return self._allow("user", note)

    def _allow(self, decider: Decider, note: str = "") -> Verdict:
        self._record(True, decider, note)
        return self._verdict

    def _deny(self, decider: Decider, note: str, told: str, halt: Halt | None = None) -> Denied:
        self._record(False, decider, note)
        return Denied(told, halt)

    def _record(self, allowed: bool, decider: Decider, note: str) -> None:
        call = self._proposal
        changed = call.input if call.changed_by else None
        self._workspace.emit(CallJudged(call.id, self._verdict, allowed, decider, note, changed))

    def _reasons(self) -> str:
        deciding = [f for f in self._verdict.findings if f.decision == self._verdict.decision]
        return "; ".join(f"{f.subject[:200]}: {f.reason} {f.rule}".strip() for f in deciding[:5])


def _as_claude_rule(rule: str) -> dict[str, str]:
    tool, _, content = rule.partition("(")
    return {"toolName": tool} | ({"ruleContent": content[:-1]} if content else {})
