"""What ends a turn that the model would go on with."""

from collections.abc import Callable, Sequence

from agent_tui.gauntlet.passage import Passage
from agent_tui.tools.base import Halt
from agent_tui.tools.workspace import Workspace

_MOST_REPEATS = 3
_MOST_CUTS = 4
_NEAR_BUDGET = 0.8


class Limits:
    def __init__(
        self, workspace: Workspace, max_rounds: int | None, spent: Callable[[], float | None]
    ) -> None:
        self._workspace, self._max_rounds, self._spent = workspace, max_rounds, spent
        self.rounds = 0
        self.cuts = 0  # replies that the output limit cut off
        self.stop_blocks = 0
        self._cuts_in_a_row = 0
        self._last_cut_round = 0
        self._last_error: object = None
        self._repeats = 0
        self._warned_of_budget = False

    def begin_round(self) -> None:
        self._check_budget()
        if self._max_rounds is not None:
            left = self._max_rounds - self.rounds
            if left <= 0:
                raise Halt("max_turns", f"Stopped at the limit of {self._max_rounds} rounds.")
            if left == 1:
                self._warn("This is your last reply: call no tool, and report where things stand.")
            elif left == 3:
                self._warn("You have three replies left. Finish what matters most.")
        self.rounds += 1

    def check_repeats(self, calls: Sequence[Passage]) -> None:
        for call in calls:
            error = (call.use["name"], call.use["input"], call.error) if call.error else None
            self._repeats = self._repeats + 1 if error and error == self._last_error else 1
            self._last_error = error
            if self._repeats >= _MOST_REPEATS:
                message = f"The same {call.use['name']} call failed {self._repeats} times in a row"
                raise Halt("error", f"{message}: {call.error[:300]}")

    def count_cut(self) -> None:
        self.cuts += 1
        in_a_row = self._last_cut_round == self.rounds - 1
        self._cuts_in_a_row = self._cuts_in_a_row + 1 if in_a_row else 1
        self._last_cut_round = self.rounds
        if self._cuts_in_a_row >= _MOST_CUTS:
            raise Halt("error", f"{_MOST_CUTS} replies in a row were cut off by the output limit.")

    def count_stop_block(self) -> None:
        self.stop_blocks += 1
        cap = self._workspace.host.settings.stop_hook_cap
        if cap and self.stop_blocks >= cap:
            raise Halt("hook_cap", f"A Stop hook blocked {cap} times, which is the limit.")

    def _check_budget(self) -> None:
        budget = self._workspace.host.settings.max_budget_usd
        if budget is None:
            return
        spent = self._spent()
        if spent is None:
            raise Halt("max_budget", "A model's price is unknown, so the budget cannot be kept.")
        if spent >= budget:
            raise Halt(
                "max_budget", f"Stopped at the budget of ${budget:g}: ${spent:.4f} is spent."
            )
        if spent >= budget * _NEAR_BUDGET and not self._warned_of_budget:
            self._warned_of_budget = True
            self._warn("The budget is nearly spent. Wrap up, and report where things stand.")

    def _warn(self, text: str) -> None:
        self._workspace.tell("notice:limit", text)
