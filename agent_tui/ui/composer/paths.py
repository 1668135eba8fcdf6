"""The paths that `@` completes."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import frizbee

from agent_tui.system.text import well_formed
from agent_tui.system.walk import entries

MOST_PATHS = 500_000
SHOWN = 50
_FRESH = 5  # seconds for which a walk is not repeated


class Paths:
    """`on_ready` is called, on another thread, when more of the tree is known."""

    def __init__(self, root: Path, on_ready: Callable[[], object]) -> None:
        self.root, self._on_ready = root, on_ready
        self._index: tuple[list[str], frizbee.Haystacks] = [], frizbee.Haystacks()
        self._stale_at = 0.0

    def refresh(self) -> None:
        if time.monotonic() >= self._stale_at:
            self._stale_at = float("inf")
            threading.Thread(target=self._walk, name="paths", daemon=True).start()

    def matching(self, query: str) -> list[str]:
        literal = not query or query.endswith("/") or query.startswith(("/", "~", "../", "./"))
        if literal and (listed := self._listing(query)):
            return listed
        names, haystacks = self._index
        found = frizbee.Matcher(query, max_items=SHOWN * 4).match_list(haystacks)
        found.sort(key=lambda match: (-match.score, len(names[match.index])))
        return [names[match.index] for match in found[:SHOWN]] or self._listing(query)

    def _listing(self, query: str) -> list[str]:
        folder, slash, start = query.rpartition("/")
        names = []
        place = self.root / os.path.expanduser(folder + slash)
        with suppress(OSError, ValueError), os.scandir(place) as listing:
            names = [
                well_formed(f"{folder}{slash}{entry.name}{'/' * entry.is_dir()}")
                for entry in islice(listing, 5000)
                if entry.name.startswith(start) and (start or entry.name[0] != ".")
            ]
        return sorted(names)[:SHOWN]

    def _walk(self) -> None:
        names: list[str] = []
        publish_at = MOST_PATHS if self._index[0] else 2000
        with suppress(OSError):  # a folder's own listing still completes
            for name in islice(entries(self.root), MOST_PATHS):
                names.append(name)
                if len(names) == publish_at:
                    publish_at *= 4
                    self._publish(names[:])
        self._publish(names)
        self._stale_at = time.monotonic() + _FRESH

    def _publish(self, names: list[str]) -> None:
        self._index = names, frizbee.Haystacks(names)
        self._on_ready()
