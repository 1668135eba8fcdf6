"""The built-in tools. Agent and Skill need the layers above, so the session adds those."""

from fnmatch import fnmatchcase

from agent_tui.settings.rule_syntax import ALIASES
from agent_tui.tools.ask_user import AskUserQuestion
from agent_tui.tools.base import AnyTool
from agent_tui.tools.bash import Bash
from agent_tui.tools.edit import Edit
from agent_tui.tools.glob import Glob
from agent_tui.tools.grep import Grep
from agent_tui.tools.lsp import Lsp
from agent_tui.tools.notebook_edit import NotebookEdit
from agent_tui.tools.plan import EnterPlanMode, ExitPlanMode
from agent_tui.tools.read import Read
from agent_tui.tools.task_output import TaskOutput
from agent_tui.tools.task_stop import TaskStop
from agent_tui.tools.tasks import TaskCreate, TaskGet, TaskList, TaskUpdate
from agent_tui.tools.web_fetch import WebFetch
from agent_tui.tools.web_search import WebSearch
from agent_tui.tools.write import Write

TOOLS: tuple[AnyTool, ...] = (
    Read(),
    Write(),
    Edit(),
    Grep(),
    Glob(),
    Bash(),
    TaskOutput(),
    TaskStop(),
    NotebookEdit(),
    Lsp(),
    WebFetch(),
    WebSearch(),
    TaskCreate(),
    TaskUpdate(),
    TaskGet(),
    TaskList(),
    EnterPlanMode(),
    ExitPlanMode(),
    AskUserQuestion(),
)

_STAND_INS = ALIASES | {"LS": "Read", "NotebookRead": "Read", "TodoWrite": "Task[CUGL]*"}


def is_listed(name: str, entries: tuple[str, ...] | list[str]) -> bool:
    """Whether a list such as `Read, Bash(git:*), mcp__github` names this tool."""
    patterns = (_STAND_INS.get(bare := entry.partition("(")[0], bare) for entry in entries)
    return any(fnmatchcase(name, p) or name.startswith(f"{p}__") for p in patterns)
