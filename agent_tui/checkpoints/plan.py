"""What it takes to put the files back as they were at an event of the log."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from agent_tui.checkpoints.journal import Changed, Ran, Record, Scanned
from agent_tui.checkpoints.store import Checkpoints
from agent_tui.checkpoints.versions import FOLDER, LARGEST, Copies, Version, is_direct, look


class Step(NamedTuple):
    path: Path
    now: Version | None
    wanted: Version | None
    doubt: str = ""  # why the user must agree to this one
    after_command: bool = False

    @property
    def folder_only(self) -> bool:
        return {self.now, self.wanted} <= {None, FOLDER}


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    left: list[tuple[Path, str]] = field(default_factory=list)  # each with the reason
    notes: list[str] = field(default_factory=list)


def histories(records: Iterable[Record]) -> dict[bytes, list[Changed]]:
    """The session's changes by path, oldest first, where they do not cancel out."""
    found = defaultdict(list)
    for change in sorted((r for r in records if isinstance(r, Changed)), key=lambda c: c.at):
        if change.by != "user":
            found[change.path].append(change)
    return {path: run for path, run in sorted(found.items()) if run[0].before != run[-1].after}


def plan(records: Sequence[Record], copies: Copies, seq: int) -> Plan:
    """To undo all that the session did after event `seq` was logged, on whichever branch."""
    later = [record for record in records if record.seq >= seq]
    result = Plan(notes=gaps(later))
    ours = histories(later)
    mixed = False
    doubtful_folders = []
    for name, changes in ours.items():
        path, wanted, now = Path(os.fsdecode(name)), changes[0].before, look(name)[0]
        if now == wanted:
            continue
        by_command = any(change.since is not None for change in changes)
        step = Step(path, now, wanted, _doubt(changes, now), by_command)
        if wanted and copies.content(wanted) is None and (rest := copies.without_old_key(wanted)):
            doubts = step.doubt, "its copy lacks an API key that is not set now"
            step = step._replace(wanted=rest, doubt="; ".join(filter(None, doubts)))
        if obstacle := _obstacle(step, copies):
            result.left.append((path, f"not restored: {obstacle}"))
        elif step.folder_only and step.doubt:
            doubtful_folders.append(step._replace(doubt=""))
        else:
            result.steps.append(step)
            mixed |= changes[0].since is not None and changes[0].since < seq
    emptied = {folder for step in result.steps for folder in step.path.parents}
    result.steps += [step for step in doubtful_folders if step.path in emptied]
    result.steps = _without_occupied_folders(result.steps)
    theirs = {r.path for r in later if isinstance(r, Changed) and r.by == "user"} - ours.keys()
    result.left += [(Path(os.fsdecode(name)), "left alone: your change") for name in sorted(theirs)]
    if mixed:
        result.notes.append(
            "Commands ran both before and after that point in one turn, and their changes cannot "
            "be separated: a file that a later one changed loses what the earlier ones did to it."
        )
    return result


def _without_occupied_folders(steps: list[Step]) -> list[Step]:
    """A new folder stays if it holds something that no step removes, such as an ignored file."""
    removed = {step.path for step in steps if step.wanted is None}
    for step in sorted(steps, reverse=True, key=_parts):
        if (step.now, step.wanted) == (FOLDER, None):
            with suppress(OSError):
                if not removed.issuperset(step.path.iterdir()):
                    removed.remove(step.path)
    return [step for step in steps if step.wanted or step.path in removed]


def gaps(records: Sequence[Record]) -> list[str]:
    """What the record does not tell about commands."""
    commands = [record for record in records if isinstance(record, Ran)]
    scans = [record for record in records if isinstance(record, Scanned)]
    problems = [r.problem for r in records if isinstance(r, Ran | Scanned) and r.problem]
    compared = {seq for scan in scans for seq in scan.commands}
    if any(not command.problem and command.seq not in compared for command in commands):
        problems.append("the session ended before they were recorded")
    notes = [f"Some changes by commands are unknown: {why}." for why in dict.fromkeys(problems)]
    if commands:
        notes.append("What commands did to ignored files, to git or elsewhere is not covered.")
    return notes


def _doubt(changes: list[Changed], now: Version | None) -> str:
    ours = {changes[0].before}  # the versions that hold nothing of the user's later work
    for change in changes:
        if change.before in ours:
            ours.add(change.after)
    if now not in ours:
        return "you changed it too"
    return "the change may be yours" if any(c.by == "unsure" for c in changes) else ""


def _obstacle(step: Step, copies: Copies) -> str:
    if any(version and not version.copied for version in (step.now, step.wanted)):
        return f"it is over {LARGEST >> 20} MB, or not a readable file"
    if copies.content(step.wanted) is None:
        return "its copy has expired or is damaged"
    return ""


def carry_out(steps: Sequence[Step], checkpoints: Checkpoints) -> dict[Path, str]:
    """Returns the paths that could not be restored, each with the reason."""
    removals = sorted((step for step in steps if step.wanted is None), reverse=True, key=_parts)
    others = sorted((step for step in steps if step.wanted is not None), key=_parts)
    failures = {}
    for step in (*removals, *others):
        try:
            reason = _take(step, checkpoints)
        except OSError as error:
            reason = error.strerror or str(error)
        if reason and not step.folder_only:  # a folder stays if other files are in it
            failures[step.path] = reason
    return failures


def _parts(step: Step) -> tuple[str, ...]:
    return step.path.parts


def _take(step: Step, checkpoints: Checkpoints) -> str:
    path = step.path
    if not is_direct(bytes(path)):
        return "a link has taken the place of its folder"
    now, current = look(bytes(path))
    if now != step.now and now is not None:
        return "it changed while you were deciding"
    if (data := checkpoints.copies.content(step.wanted)) is None:
        return "its copy has gone"
    checkpoints.copies.keep(current)
    if now and now.kind == stat.S_IFREG and step.after_command and path.stat().st_nlink > 1:
        # The command may have linked it to another file, which a write would then overwrite.
        checkpoints.writer.restore(path, now, None, b"")
        now = None
    checkpoints.writer.restore(path, now, step.wanted, data)
    return ""
