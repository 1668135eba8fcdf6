"""Skill: load a skill's instructions, of which only the description was in context."""

from collections.abc import Awaitable, Callable

from agent_tui.context.skills import Skill, find_skills
from agent_tui.events.values import Markdown, Text, View
from agent_tui.permissions.access import Access
from agent_tui.tools.base import Call, Input, Result, Tool, ToolError
from agent_tui.tools.workspace import Workspace


class SkillInput(Input, frozen=True):
    skill: str
    args: str = ""


class SkillTool(Tool[SkillInput]):
    name = "Skill"
    description = "Load a listed skill's instructions, when the task matches its description."
    input_type = SkillInput

    def __init__(self, invoke: Callable[[Skill, str, Call], Awaitable[str]]) -> None:
        self._invoke = invoke

    def target(self, args: SkillInput, workspace: Workspace) -> str:
        return f"{args.skill.lstrip('/')} {args.args}".strip()

    def access(self, args: SkillInput, workspace: Workspace) -> Access:
        skill = _find(args, workspace)
        # One that pre-approves calls or brings hooks is more than text, so the user is asked.
        only_text = not (skill.allowed_tools or skill.hooks)
        return Access(name=self.target(args, workspace), internal=only_text)

    async def preview(self, args: SkillInput, call: Call) -> tuple[View, ...]:
        skill = _find(args, call.workspace)
        powers = [f"allows {rule}" for rule in skill.allowed_tools]
        powers += [
            f"{hook.event} hook: {hook.command or hook.url or hook.prompt}" for hook in skill.hooks
        ]
        return Text("\n".join([str(skill.path), *powers])), Markdown(skill.body)

    async def run(self, args: SkillInput, call: Call) -> Result:
        text = await self._invoke(_find(args, call.workspace), args.args, call)
        return Result(text, "loaded")


def _find(args: SkillInput, workspace: Workspace) -> Skill:
    found = find_skills(workspace.host.settings, workspace.host.policy)
    skills = {name: skill for name, skill in found.items() if skill.model_may_call}
    if (name := args.skill.lstrip("/")) not in skills:
        raise ToolError(f"There is no skill {name}. Skills: {', '.join(skills) or 'none'}.")
    return skills[name]
