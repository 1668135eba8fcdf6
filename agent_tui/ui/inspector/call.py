"""The inspector's first page: a call, or a round that made none."""

from collections.abc import Iterator, Sequence

from agent_tui.events.durable import HookRan, Prompted
from agent_tui.events.values import Diff, Finding, Text, View
from agent_tui.session.blocks import content_text, estimate
from agent_tui.session.exchange import RecordedExchange
from agent_tui.ui.draw import units
from agent_tui.ui.draw.lines import Line
from agent_tui.ui.draw.parts import Part, fact, joined, phrase
from agent_tui.ui.outline.json import JsonNode
from agent_tui.ui.outline.nodes import Node, Section, listing, plain
from agent_tui.ui.outline.pages import Page
from agent_tui.ui.outline.pane import unfold
from agent_tui.ui.record import CallRecord, Record
from agent_tui.ui.transcript.call import QUESTIONS, SIGNS, State
from agent_tui.ui.wire import words

_DECISIONS = {"allow": "success", "ask": "warning", "deny": "error"}
_DECIDERS = {"user": "you", "rules": "verdict", "timeout": "timer"}
_LONGEST_TARGET = 200


def call_page(call: CallRecord) -> Page:
    target = call.started.target if call.started else ""
    target = target if len(target) <= _LONGEST_TARGET else target[:_LONGEST_TARGET] + "…"
    facts = [phrase((call.tool, "bold"), (f"  {target}", "")), *_facts(call), Line()]
    diff = _diff(call)
    inputs = _inputs(call, open=not diff)
    return Page(listing([plain(*facts), *diff, *inputs, *_hooks(call.hooks), *_results(call)]))


def round_page(record: Record, exchange: RecordedExchange) -> Page:
    title = words.kind(record, exchange)
    facts = [
        phrase((title[:1].upper() + title[1:], "bold"), (f"  request {exchange.number}", "muted")),
        fact("model", (exchange.started.model, "")),
    ]
    ended, replied = exchange.ended, exchange.replied
    told = {
        "time": words.timing(exchange),
        "tokens": words.tokens(exchange),
        "cost": ended and ended.usage.prompt and units.money(ended.cost),
        "stop": replied and replied.stop_reason,
    }
    facts += [fact(label, (text, "")) for label, text in told.items() if text]
    if ended and ended.error:
        facts.append(fact("error", (ended.error, "error")))
    nodes = [plain(*facts, Line())]
    if around := record.around.get(exchange.number):
        for event in around.added:
            origin, content = (
                ("your message", event.text)
                if isinstance(event, Prompted)
                else (event.origin, event.content)
            )
            note = f"~{units.tokens(estimate(content))} tokens"
            nodes.append(
                Section((origin, "bold"), note=note, content=[Text(content_text(content))])
            )
        nodes += _hooks(around.hooks)
    return Page(listing(nodes))


def _facts(call: CallRecord) -> Iterator[Line]:
    finished, judged = call.finished, call.judged
    state, word = _state(call)
    (sign, style), details = SIGNS[state], ""
    if finished:
        summary = finished.summary != word and finished.summary
        details = joined((summary, finished.seconds and units.duration(finished.seconds)))
    yield fact("state", (f"{sign} {word}", style), (details and f" · {details}", ""))
    if not call.hooks:
        yield fact("hooks", ("none ran", "muted"))
    verdict = judged.verdict if judged else call.asked.verdict if call.asked else None
    for number, finding in enumerate(verdict.findings if verdict else ()):
        yield from _finding(finding, "" if number else "rules", call)
    if verdict and verdict.destructive:
        yield fact("", ("▲ destructive", "error"))
    if judged and (judged.note or judged.decider != "rules" or not judged.verdict.findings):
        note = judged.note or ("allowed" if judged.allowed else "denied")
        yield fact(_DECIDERS.get(judged.decider, judged.decider), (note, ""))
    if finished:
        yield fact("cost", (f"~{units.tokens(estimate(finished.content))} tokens added", ""))


def _state(call: CallRecord) -> tuple[State, str]:
    if call.finished or call.replayed:
        state = call.finished.state if call.finished else "interrupted"
        return state, "done" if state == "ok" else state
    waits = call.asked or call.tool in QUESTIONS
    return ("asking", "waiting for you") if waits else ("running", "running")


def _finding(finding: Finding, label: str, call: CallRecord) -> Iterator[Line]:
    """The subject is left out where it is the whole call."""
    decision = f"{finding.decision:<5} ", _DECISIONS[finding.decision]
    if call.started and finding.subject in ("", call.started.target, call.tool):
        yield fact(label, decision, (finding.reason, ""))
    else:
        yield fact(label, decision, (finding.subject[:_LONGEST_TARGET], "code"))
        yield _detail((finding.reason, "muted"))
    if finding.rule and finding.rule not in finding.reason:
        yield _detail((finding.rule, ""))
    if finding.source:
        yield _detail((f"from {finding.source}", "muted"))


def _detail(part: Part) -> Line:
    return phrase(part, margin=fact("").margin.add("  "))


def _diff(call: CallRecord) -> list[Node]:
    if call.finished and _has_diff(call.finished.views):
        return [Section(("diff", "bold"), content=call.finished.views, open=True)]
    if call.asked and _has_diff(views := call.asked.views):
        return [Section(("proposed diff", "bold"), content=views, open=True, reveal=True)]
    return []


def _has_diff(views: Sequence[View]) -> bool:
    return any(isinstance(view, Diff) for view in views)


def _inputs(call: CallRecord, *, open: bool) -> Iterator[Node]:
    changed = call.judged and call.judged.input
    node = JsonNode.of("input", call.input, [("input ", "bold")])
    node.open = open and not changed
    yield node
    if changed:
        yield unfold(JsonNode.of("changed", changed, [("input, as changed ", "warning bold")]), 1)


def _hooks(runs: Sequence[HookRan]) -> Iterator[Node]:
    for run in runs:
        outcome = f" {run.outcome} ", "muted" if run.outcome == "ok" else "warning"
        details = [
            plain(fact("runs", (run.handler, "code")), fact("from", (run.source, ""))),
            JsonNode.of("input", run.input, [("input ", "bold")]),
            Section(("output", "bold"), content=[Text(run.output or "(none)")], open=True),
        ]
        yield Section(
            (f"{run.event} hook", "bold"),
            outcome,
            (run.handler, "muted"),
            note=units.duration(run.seconds),
            children=details.copy,
        )


def _results(call: CallRecord) -> Iterator[Node]:
    if call.output:
        yield Section(("output so far", "bold"), content=[Text(call.output)], open=True)
    if finished := call.finished:
        text = content_text(finished.content)
        sent = "result, as the model got it" if finished.views else "result"
        note = units.size(len(text.encode()))
        yield Section((sent, "bold"), note=note, content=[Text(text)], open=not finished.views)
        if finished.views and not _has_diff(finished.views):
            yield Section(("result", "bold"), content=finished.views, open=True)
