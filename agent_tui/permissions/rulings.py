"""Findings while they are gathered, and the verdict that they add up to."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from agent_tui.events.values import Decision, Finding, Verdict
from agent_tui.settings.values import Rule
from agent_tui.system.text import well_formed

_MAX_FINDINGS = 100
_MAX_SUGGESTIONS = 10
_STRICTNESS = {"allow": 0, "ask": 1, "deny": 2}
_WORDS = {"allow": "an allow rule", "ask": "an ask rule", "deny": "a deny rule"}


class Ruling(NamedTuple):
    finding: Finding
    binding: bool = False  # no mode, hook or allow rule lifts it
    suggestion: str = ""  # the allow rule that would lift it

    @property
    def decision(self) -> Decision:
        return self.finding.decision


def allowed(subject: str, reason: str) -> Ruling:
    return Ruling(Finding(subject, "allow", reason))


def asked(subject: str, reason: str, suggestion: str = "") -> Ruling:
    return Ruling(Finding(subject, "ask", reason), suggestion=suggestion)


def guarded(subject: str, reason: str, rule: Rule | None = None) -> Ruling:
    """A question that is always put. `rule` is one that the call might break."""
    origin = (rule.text, rule.source) if rule else ()
    return Ruling(Finding(subject, "ask", reason, *origin), binding=True)


def ruled(subject: str, rule: Rule, reason: str = "") -> Ruling:
    reason = reason or f"matches {_WORDS[rule.decision]}"
    finding = Finding(subject, rule.decision, reason, rule.text, rule.source)
    return Ruling(finding, binding=rule.decision != "allow")


def _weight(ruling: Ruling) -> tuple[int, bool]:
    return _STRICTNESS[ruling.decision], ruling.binding


def _storable(finding: Finding) -> Finding:
    """A finding can name a file whose name is not UTF-8."""
    return replace(
        finding, subject=well_formed(finding.subject), reason=well_formed(finding.reason)
    )


def add_up(rulings: Iterable[Ruling], *, read_only: bool, destructive: bool) -> Verdict:
    unique = list(dict.fromkeys(rulings))
    worst = max(unique, key=_weight)
    wanted = [ruling.suggestion for ruling in unique if ruling.decision == "ask"]
    # "Always" is offered only if it would spare the whole question next time.
    suggestions = tuple(dict.fromkeys(wanted))
    usable = all(rule and rule.isprintable() for rule in suggestions)
    if worst.decision != "ask" or not usable or len(suggestions) > _MAX_SUGGESTIONS:
        suggestions = ()
    if len(unique) > _MAX_FINDINGS:
        left_out = f"{len(unique) - _MAX_FINDINGS:,} more parts"
        *unique, next_worst = sorted(unique, key=_weight, reverse=True)[: _MAX_FINDINGS + 1]
        unique.append(Ruling(Finding(left_out, next_worst.decision, "none is stricter")))
    return Verdict(
        worst.decision,
        tuple(_storable(ruling.finding) for ruling in unique),
        read_only=read_only,
        destructive=destructive,
        binding=worst.binding,
        suggestions=suggestions,
        scope="session" if any(rule.startswith("Edit(") for rule in suggestions) else "project",
    )
