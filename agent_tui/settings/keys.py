"""Every setting: our name, Claude Code's, its type and who may set it."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from agent_tui.events.values import Effort
from agent_tui.settings import entries
from agent_tui.settings.entries import Amount, Count, Name, Reader, typed
from agent_tui.settings.hook_entries import hooks_from

# What a project's file can do with a key:
#   always    it only restricts, so it binds at once
#   trusted   it waits for trust, but is no reason to ask for it
#   asks      it runs or allows something: the trust prompt lists it, and a change asks again
#   never     only the user's own files and flags set it
Reach = Literal["always", "trusted", "asks", "never"]


class Key(NamedTuple):
    name: str
    read: Reader  # of the value, or of each entry of a list or table
    reach: Reach = "asks"
    claude: str = ""
    shape: Literal["one", "list", "table"] = "one"
    target: str = ""  # its place in `Settings`, where that differs from `name`

    @property
    def field(self) -> str:
        return self.target or self.name


_switch, _name, _count, _amount = typed(bool), typed(Name), typed(Count), typed(Amount)


def _list(name: str, claude: str = "", read: Reader = _name, reach: Reach = "asks") -> Key:
    return Key(name, read, reach, claude, "list")


_ALL = (
    Key("model", _name, "trusted"),
    Key("small_model", _name, "trusted"),
    Key("effort", typed(Effort), "trusted", "effortLevel"),
    Key("max_window", _count, "trusted"),
    Key("max_turns", _count),
    Key("max_budget_usd", _amount),
    Key("profile", _name, "never"),
    Key("profiles", entries.profile, "never", shape="table"),
    Key("models", entries.model_spec, "never", shape="table"),
    Key("endpoint.idle_timeout", _amount, "never"),
    Key("endpoint.retry_for", typed(Annotated[float, Meta(ge=0)]), "never"),
    Key("endpoint.retry_delay", typed(Annotated[float, Meta(ge=0, le=3600)]), "never"),
    Key("permissions.allow", entries.rule("allow"), shape="list", target="rules"),
    Key("permissions.ask", entries.rule("ask"), "always", shape="list", target="rules"),
    Key("permissions.deny", entries.rule("deny"), "always", shape="list", target="rules"),
    Key("permissions.mode", entries.mode, claude="permissions.defaultMode", target="mode"),
    Key("permissions.allow_bypass", _switch, "always", target="allow_bypass"),
    Key("permissions.approval_timeout", _amount, "trusted", target="approval_timeout"),
    Key(
        "permissions.extra_dirs",
        entries.folder,
        claude="permissions.additionalDirectories",
        shape="list",
        target="extra_dirs",
    ),
    Key("sandbox.enabled", _switch),
    Key("sandbox.auto_allow", _switch, claude="sandbox.autoAllowBashIfSandboxed"),
    Key("sandbox.allow_unsandboxed", _switch, claude="sandbox.allowUnsandboxedCommands"),
    Key("sandbox.strict_allowlist", _switch, "never", "sandbox.network.strictAllowlist"),
    _list("sandbox.excluded_commands", "sandbox.excludedCommands"),
    _list("sandbox.allow_write", "sandbox.filesystem.allowWrite", entries.path),
    _list("sandbox.allow_read", "sandbox.filesystem.allowRead", entries.path),
    _list("sandbox.allowed_domains", "sandbox.network.allowedDomains"),
    _list("sandbox.deny_write", "sandbox.filesystem.denyWrite", entries.path, "always"),
    _list("sandbox.deny_read", "sandbox.filesystem.denyRead", entries.path, "always"),
    _list("sandbox.denied_domains", "sandbox.network.deniedDomains", reach="always"),
    Key("hooks", lambda raw, origin: hooks_from(raw, origin.source, origin.warn)),
    Key("disable_hooks", _switch, claude="disableAllHooks"),
    _list("allowed_hook_urls", "allowedHttpHookUrls"),
    _list("allowed_hook_variables", "httpHookAllowedEnvVars"),
    Key("stop_hook_cap", typed(Annotated[int, Meta(ge=0)])),
    Key("env", entries.variable, shape="table"),
    Key("bash_timeout", _amount, "trusted"),
    Key("bash_max_timeout", _amount, "trusted"),
    Key("mcp_servers", entries.mcp_server, claude="mcpServers", shape="table"),
    Key("mcp_timeout", _amount, "trusted"),
    # These three only choose among servers that need trust anyway.
    Key("all_project_servers", _switch, "always", "enableAllProjectMcpServers"),
    _list("enabled_project_servers", "enabledMcpjsonServers", reach="always"),
    _list("disabled_project_servers", "disabledMcpjsonServers", reach="always"),
    Key("language_servers", entries.language_server, shape="table"),
    _list("instruction_excludes", "claudeMdExcludes"),
    Key("disable_skill_shell", _switch, claude="disableSkillShellExecution"),
    Key("snapshot_days", _amount, "never"),
    Key("ui.theme", _name, "trusted"),
    Key("ui.mouse", _switch, "trusted"),
    Key("ui.notifications", _switch, "trusted"),
    Key("ui.kitty_keyboard", _switch, "trusted"),
)
KEYS = {key.name: key for key in _ALL}

SPELLINGS = KEYS | {key.claude: key for key in _ALL if key.claude}
SPELLINGS["permissions.disableBypassPermissionsMode"] = KEYS["permissions.allow_bypass"]._replace(
    read=lambda raw, _: not entries.convert(raw, Literal["disable"])
)

# Claude Code's variables, from the environment or an `env` table: the key, and its unit in ours.
VARIABLES = {
    "ANTHROPIC_MODEL": ("model", None),
    "ANTHROPIC_SMALL_FAST_MODEL": ("small_model", None),
    "ANTHROPIC_DEFAULT_HAIKU_MODEL": ("small_model", None),
    "CLAUDE_CODE_EFFORT_LEVEL": ("effort", None),
    "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": ("stop_hook_cap", 1),
    "BASH_DEFAULT_TIMEOUT_MS": ("bash_timeout", 0.001),
    "BASH_MAX_TIMEOUT_MS": ("bash_max_timeout", 0.001),
    "MCP_TIMEOUT": ("mcp_timeout", 0.001),
}
