"""Entering plan mode, and leaving it with the user's approval."""

from agent_tui.events.live import ChoiceAsked
from agent_tui.events.values import Choice, Markdown
from agent_tui.permissions.access import Access
from agent_tui.tools.base import Call, Halt, Input, Result, Tool, ToolError
from agent_tui.tools.workspace import Workspace

_CHOICES = (
    Choice("y", "go ahead, ask before edits"),
    Choice("a", "go ahead, accept edits"),
    Choice("r", "comment", wants_text=True),
    Choice("n", "not yet"),
)


class EnterPlanMode(Tool[Input]):
    name = "EnterPlanMode"
    description = "Switch to read-only planning, when a large change needs agreement first."
    input_type = Input
    main_only = needs_user = True

    def target(self, args: Input, workspace: Workspace) -> str:
        return ""

    def access(self, args: Input, workspace: Workspace) -> Access:
        return Access(internal=True)

    async def run(self, args: Input, call: Call) -> Result:
        call.workspace.set_mode("plan")
        return Result("Switched to plan mode.", "planning")


class PlanInput(Input, frozen=True):
    plan: str


class ExitPlanMode(Tool[PlanInput]):
    name = "ExitPlanMode"
    description = "In plan mode, show the user your plan (Markdown) to approve or comment on."
    input_type = PlanInput
    main_only = needs_user = True

    def target(self, args: PlanInput, workspace: Workspace) -> str:
        return args.plan.strip().partition("\n")[0].lstrip("# ")

    def access(self, args: PlanInput, workspace: Workspace) -> Access:
        return Access(internal=True)

    async def run(self, args: PlanInput, call: Call) -> Result:
        workspace, views = call.workspace, (Markdown(args.plan),)
        if workspace.mode != "plan":
            raise ToolError("Plan mode is off, so no approval is needed. Go ahead.")
        answer = await workspace.ask(ChoiceAsked("Go ahead with this plan?", views, _CHOICES))
        if answer is None:
            raise ToolError("Nobody can approve it. Give the plan as your answer.")
        if answer.choice in ("y", "a"):
            workspace.set_mode("acceptEdits" if answer.choice == "a" else "default")
            return Result("The user approved the plan. Carry it out.", "approved", views)
        if not answer.choice:
            raise Halt("interrupted")
        advice = f"They said: {answer.text}" if answer.text else "Ask what should change."
        summary = f"not approved: {answer.text}" if answer.text else "not approved"
        return Result(f"The user has not approved the plan. {advice}", summary, views)
