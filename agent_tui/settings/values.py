"""The types that our TOML, Claude Code's JSON and the flags all fill."""

from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from agent_tui.events.values import Decision, Effort, Json, Mode
from agent_tui.system.secrets import redact


class SettingsError(Exception):
    """Settings that stop the start. The message names the file or flag, and the cause."""

    def __str__(self) -> str:
        return redact(super().__str__())


class Flags(Struct, frozen=True):
    """The command line's settings, as typed. They outrank every file."""

    model: str | None = None
    effort: Effort | None = None
    profile: str | None = None
    mode: Mode | None = None
    allowed_tools: tuple[str, ...] = ()  # each a list of rules, split by commas or spaces
    disallowed_tools: tuple[str, ...] = ()
    tools: tuple[str, ...] | None = None
    add_dirs: tuple[str, ...] = ()
    settings: str | None = None  # a file, or JSON
    mcp_configs: tuple[str, ...] = ()  # each a file, or JSON
    system_prompt: str | None = None
    append_system_prompt: str | None = None
    max_turns: int | None = None
    max_budget_usd: float | None = None
    trust: bool = False
    persist: bool = True
    worktree: str | None = None  # "" picks a name


class Rule(Struct, frozen=True):
    text: str  # "Bash(npm run test *)"
    decision: Decision
    source: str
    anchor: Path  # what a pattern's leading "/" stands for


class Hook(Struct, frozen=True):
    event: str
    type: Literal["command", "http", "prompt", "agent"]
    source: str = ""
    matcher: str = ""
    condition: str = ""  # "if": one permission rule
    timeout: float | None = None
    command: str = ""
    args: tuple[str, ...] | None = None
    background: bool = False  # "async"
    rewake: bool = False
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    allowed_env_vars: tuple[str, ...] = ()
    prompt: str = ""
    model: str = ""
    continue_on_block: bool = False
    once: bool = False  # a skill's hook that runs a single time


class McpServer(Struct, frozen=True):
    """Variables are already expanded."""

    type: Literal["stdio", "http", "sse"] = "stdio"
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    timeout: float | None = None  # seconds for one call
    source: str = ""


class LanguageServer(Struct, frozen=True):
    command: tuple[str, ...]
    languages: dict[str, str]  # ".py" -> "python"


class Sandbox(Struct, frozen=True):
    """Paths are absolute."""

    enabled: bool = False
    auto_allow: bool = True
    allow_unsandboxed: bool = True
    excluded_commands: tuple[str, ...] = ()
    allow_write: tuple[str, ...] = ()
    deny_write: tuple[str, ...] = ()
    allow_read: tuple[str, ...] = ()
    deny_read: tuple[str, ...] = ()
    allowed_domains: tuple[str, ...] = ()
    denied_domains: tuple[str, ...] = ()
    strict_allowlist: bool = False


class ModelSpec(Struct, frozen=True):
    """A row of the model table. Prices are USD per million tokens."""

    window: int | None = None
    max_output: int | None = None
    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    thinking: bool | None = None  # takes adaptive thinking and an effort
    caching: bool | None = None
    deferred_tools: bool | None = None


class Endpoint(Struct, frozen=True):
    """The chosen profile. With no `base_url`, the SDK finds its own."""

    base_url: str | None = None
    api_key_env: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    idle_timeout: float = 300  # seconds of silence that fail an attempt
    retry_for: float = 900  # seconds of failures that end the turn
    retry_delay: float = 0.5  # the first wait, which doubles


class Interface(Struct, frozen=True):
    theme: str = "dark"
    mouse: bool = True
    notifications: bool = True
    kitty_keyboard: bool = True


class Settings(Struct, frozen=True):
    cwd: Path  # the launch folder
    project: Path  # its git root, else itself
    flags: Flags = Flags()

    model: str = "claude-opus-5-6"  # or an alias; may end in "[1m]"
    small_model: str = "claude-haiku-5-5"
    effort: Effort | None = None
    models: dict[str, ModelSpec] = field(default_factory=dict)
    profile: str | None = None
    endpoint: Endpoint = Endpoint()
    max_window: int = 250_000
    max_turns: int | None = None
    max_budget_usd: float | None = None

    mode: Mode = "default"
    allow_bypass: bool = True
    rules: tuple[Rule, ...] = ()  # remembered approvals too
    extra_dirs: tuple[Path, ...] = ()
    approval_timeout: float | None = None
    sandbox: Sandbox = Sandbox()

    hooks: tuple[Hook, ...] = ()
    disable_hooks: bool = False
    allowed_hook_urls: tuple[str, ...] | None = None  # None: any
    allowed_hook_variables: tuple[str, ...] | None = None
    stop_hook_cap: int = 8  # 0: none
    env: dict[str, str] = field(default_factory=dict)  # for children only
    bash_timeout: float = 120
    bash_max_timeout: float = 600
    mcp_servers: dict[str, McpServer] = field(default_factory=dict)
    mcp_timeout: float = 30  # seconds to connect
    language_servers: dict[str, LanguageServer] = field(default_factory=dict)
    instruction_excludes: tuple[str, ...] = ()
    disable_skill_shell: bool = False  # no !`command` in a skill or slash command runs
    snapshot_days: float = 30
    ui: Interface = Interface()

    trusted: bool = False  # what the project wants to run or allow is in force
    withheld: tuple[str, ...] = ()  # else each thing that it wants, in words
    warnings: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()  # Claude Code's keys that mean nothing here
    files: tuple[Path, ...] = ()  # those to watch, whether or not they exist
    documents: dict[Path, Json] = field(default_factory=dict)  # what those that exist held
    sources: dict[str, str] = field(default_factory=dict)  # a setting's name -> its file or flag
