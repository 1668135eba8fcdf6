"""What `@path`, `!command` and a skill's body turn into. Each shows as a call of its own."""

import os
import re
from pathlib import Path

from agent_tui.agent.subagents import Subagents
from agent_tui.api.reply import text_of
from agent_tui.context.skills import Skill, Substitution
from agent_tui.context.spill import RoundBudget
from agent_tui.conversation.conversation import Conversation
from agent_tui.events.durable import CallFinished, ContextAdded, Noticed
from agent_tui.events.values import Json
from agent_tui.gauntlet.passage import Author, Passage
from agent_tui.gauntlet.round import run_all
from agent_tui.session.blocks import as_blocks, text_block
from agent_tui.tools.agent import AgentInput
from agent_tui.tools.base import AnyTool, Call, ToolError
from agent_tui.tools.bash import Bash, BashInput
from agent_tui.tools.read import Read
from agent_tui.tools.workspace import Workspace

_MENTION = re.compile(r'(?<![^\s(])@(?:"([^"\n]+)"|((?:\\ |\S){1,4096}))')
_INLINE_SHELL = re.compile(r"^```![ \t]*\n(.*?)^```[ \t]*$|(?<!\S)!`([^`\n]+)`", re.S | re.M)
_MOST_MENTIONS = 50
_TOOLS: dict[str, AnyTool] = {tool.name: tool for tool in (Bash(), Read())}


class Expander:
    def __init__(self, main: Conversation, subagents: Subagents) -> None:
        self._main, self._subagents = main, subagents

    async def attach(self, text: str, workspace: Workspace, author: Author) -> list[ContextAdded]:
        """The files that `text` mentions. Together they get the room of one round's results."""
        attached, budget = [], self._main.new_budget()
        for path, lines in list(_mentions(text, workspace).items())[:_MOST_MENTIONS]:
            name = workspace.shorten(path)
            if not workspace.host.policy.may_read(path):
                denied = f"{name} was not attached: a Read rule denies it."
                workspace.emit(Noticed(denied, "warning"))
                continue
            read = await _call("Read", {"file_path": str(path), **lines}, workspace, budget, author)
            if read.state == "ok":
                content = (text_block(f"{name}, attached:"), *as_blocks(read.content))
                attached.append(ContextAdded(f"file:{name}", content))
                if not workspace.agent:
                    await self._main.briefing.touch([path], self._main.history)
        return attached

    async def run_shell(self, command: str) -> None:
        workspace, input = self._main.workspace, {"command": command}
        access = _TOOLS["Bash"].access(BashInput(command), workspace)
        verdict = await workspace.host.policy.decide(
            "Bash", input, access, "default", workspace.cwd
        )
        ran = await _call("Bash", input, workspace, self._main.new_budget(), "user")
        if any(f.decision == "deny" and f.rule.startswith("Read") for f in verdict.findings):
            workspace.emit(Noticed("A Read rule keeps this output from the model.", "warning"))
        else:
            workspace.tell("shell", f"The user ran a command.\n$ {command}\n{text_of(ran.content)}")
            self._main.deliver()

    async def invoke(self, skill: Skill, args: str, call: Call) -> str:
        """The skill's text, or the report of the subagent that it names."""
        workspace, host = call.workspace, call.workspace.host
        source = str(skill.path)
        workspace.turn.enter_context(host.policy.granting(skill.allowed_tools, source))
        workspace.turn.enter_context(host.policy.granting(skill.disallowed_tools, source, "deny"))
        workspace.turn.enter_context(host.hooks.scoped(skill.hooks, workspace.agent))
        text, prose = await self._fill(skill, args, workspace)
        if skill.fork and not workspace.agent:
            task = AgentInput(f"/{skill.name}", text, skill.fork, skill.model or None)
            report = text_of((await self._subagents.delegate(task, call)).content)
            return f"A subagent ran the {skill.name} skill, and reports:\n\n{report}"
        workspace.inbox += await self.attach(prose, workspace, "skill")
        return text

    async def _fill(self, skill: Skill, args: str, workspace: Workspace) -> tuple[str, str]:
        """The text, and the same without its commands' output, in which `@` means nothing."""
        settings, budget = workspace.host.settings, self._main.new_budget()
        variables = {
            "CLAUDE_SKILL_DIR": str(skill.path.parent),
            "CLAUDE_PROJECT_DIR": str(settings.project),
            "CLAUDE_SESSION_ID": workspace.host.log.id,
        }
        fill, pieces, end = Substitution(skill, args, variables), list[str](), 0
        for match in _INLINE_SHELL.finditer(skill.body):
            if settings.disable_skill_shell:
                raise ToolError(f"/{skill.name} runs a command, and your settings forbid that.")
            try:
                command = fill.in_command(match[1] or match[2] or "")
            except ValueError as error:
                raise ToolError(f"/{skill.name} stopped: {error}") from None
            ran = await _call("Bash", {"command": command}, workspace, budget, "skill")
            if ran.state != "ok":
                raise ToolError(f"/{skill.name} stopped at `{command}`: {text_of(ran.content)}")
            pieces += fill.in_text(skill.body[end : match.start()]), text_of(ran.content).strip()
            end = match.end()
        pieces.append(fill.in_text(skill.body[end:]))
        if args and not fill.used_arguments:
            pieces[-1] += f"\n\nARGUMENTS: {args}"
        if skill.path.name == "SKILL.md":
            pieces[0] = f"This skill's files are in {skill.path.parent}.\n\n{pieces[0]}"
        return "".join(pieces), "\n".join(pieces[::2])


async def _call(
    tool: str, input: Json, workspace: Workspace, budget: RoundBudget, author: Author
) -> CallFinished:
    use = {"id": f"{author}_{os.urandom(6).hex()}", "name": tool, "input": input}
    passage = Passage(use, _TOOLS, workspace, budget, author)
    await run_all([passage])
    assert passage.finished
    return passage.finished


def _mentions(text: str, workspace: Workspace) -> dict[Path, Json]:
    """The paths that exist, each with the lines that a `#L10-20` after it asks for."""
    found: dict[Path, Json] = {}
    for match in _MENTION.finditer(text):
        word = match[1] or match[2].replace("\\ ", " ")
        for name in (word, word.rstrip(".,;:!?)")):
            lines: Json = {}
            if span := re.fullmatch(r"(.+)#L(\d{1,9})(?:-L?(\d{1,9}))?", name):
                name, first = span[1], int(span[2])
                lines = {"offset": first, "limit": max(1, int(span[3] or first) - first + 1)}
            if name and os.path.exists(path := workspace.resolve(name)):
                found[path] = lines
                break
    return found
