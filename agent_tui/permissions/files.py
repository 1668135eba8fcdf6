"""Judges the reading or writing of one path."""

import os
from dataclasses import dataclass
from pathlib import Path

from agent_tui.events.values import Finding, Mode
from agent_tui.permissions.path_patterns import PathPatterns, escape
from agent_tui.permissions.places import Place, Places, within
from agent_tui.permissions.rules import Rules
from agent_tui.permissions.rulings import Ruling, allowed, asked, guarded, ruled
from agent_tui.settings.values import Rule


def covering(patterns: PathPatterns, place: Place) -> Rule | None:
    """A restriction binds if it matches a link or its target."""
    return next(filter(None, map(patterns.match, place.names)), None)


@dataclass
class FileJudge:
    rules: Rules
    places: Places
    mode: Mode
    cwd: Path

    def read(self, place: Place) -> Ruling:
        return self.read_objection(place) or self.read_by_default(place)

    def read_objection(self, place: Place) -> Ruling | None:
        for table in self.rules.restrictions:
            if rule := covering(table.reads, place):
                return ruled(self.subject("read", place), rule)
        if any(map(self.places.is_secret, (place.real, *place.names))):
            return guarded(self.subject("read", place), "it can hold an API key")
        return None

    def read_by_default(self, place: Place) -> Ruling:
        subject = self.subject("read", place)
        if self.places.is_working(place, self.cwd):
            return allowed(subject, "inside the working folders")
        if self.places.is_own(place):
            return allowed(subject, "this session's own output")
        if rule := self._allowing(self.rules.allow.reads, place):
            return ruled(subject, rule)
        return asked(subject, "outside the working folders", self._rule_for("Read", place))

    def write(self, place: Place, *, by_shell: bool = False) -> Ruling:
        subject = self.subject("write", place)
        objection = self.write_objection(place)
        if self.mode == "plan" and not (objection and objection.decision == "deny"):
            reason = "plan mode changes no files"
            if by_shell:
                return guarded(subject, reason)
            return Ruling(Finding(subject, "deny", reason), binding=True)
        if objection:
            return objection
        if rule := self._allowing(self.rules.allow.writes, place):
            return ruled(subject, rule)
        suggestion = self._rule_for("Edit", place)
        if not self.places.is_working(place, self.cwd):
            return asked(subject, "outside the working folders", suggestion)
        if self.mode == "acceptEdits":
            return allowed(subject, "acceptEdits mode, inside the working folders")
        if not by_shell and within(place.names[-1], self.places.launch):
            suggestion = suggestion and "Edit(./**)"
        return asked(subject, "edits ask unless a rule allows them", suggestion)

    def write_objection(self, place: Place) -> Ruling | None:
        subject = self.subject("write", place)
        for table in self.rules.restrictions:
            if rule := covering(table.writes, place):
                return ruled(subject, rule)
        if self.places.is_control(place):
            return guarded(subject, "a protected path: it decides what runs")
        if self.mode != "bypassPermissions" and self.places.is_startup(place):
            return guarded(subject, "a protected path: other programs run it")
        return None

    @staticmethod
    def _allowing(patterns: PathPatterns, place: Place) -> Rule | None:
        """An allow rule must match both a link and its target."""
        rules = [patterns.match(name) for name in place.names]
        return rules[-1] if all(rules) else None

    def _rule_for(self, tool: str, place: Place) -> str:
        """The narrowest rule that covers the place. Through a link, no one rule does."""
        written, real = place.names[0], place.names[-1]
        if within(real, self.places.launch):
            pattern = "." + escape(real[len(self.places.launch) :]) if written == real else ""
        else:
            pattern = "/" + escape(written) if not os.path.islink(written) else ""
        if not pattern or written == "/" or os.path.realpath(written) != real:
            return ""
        return f"{tool}({pattern}/**)" if os.path.isdir(real) else f"{tool}({pattern})"

    def subject(self, verb: str, place: Place) -> str:
        link = "" if place.real == place.written else f" → {self.shorten(place.real)}"
        return f"{verb} {self.shorten(place.written)}{link}"

    def shorten(self, path: str) -> str:
        folder = str(self.cwd)
        return (path[len(folder) :].lstrip("/") or ".") if within(path, folder) else path
