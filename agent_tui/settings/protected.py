"""The paths that both the permission rules and the sandbox guard."""

from pathlib import Path

from agent_tui.settings import credentials
from agent_tui.settings.folders import claude_folder, config_folder, data_folder

# They decide which calls run.
AGENT_SETTINGS = (".claude", ".agent-tui", ".mcp.json")

# Other programs run these unasked.
STARTUP = (
    *(".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile"),
    *(".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".config/fish", ".envrc", ".ssh"),
    *(".gitconfig", ".gitmodules", ".config/git", ".husky", ".lefthook.yml", ".lefthook.yaml"),
    *(".pre-commit-config.yaml", ".pre-commit-config.yml", "lefthook.yml", "lefthook.yaml"),
    *(".vscode", ".idea", ".devcontainer", ".ripgreprc", ".cargo/config", ".cargo/config.toml"),
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs"),
)

# So they do parts of these, but builds keep caches there, which the sandbox must let them write.
BUILD_FOLDERS = (".cargo", ".yarn", ".mvn")


def agent_folders() -> tuple[Path, ...]:
    return config_folder(), data_folder(), claude_folder()


def key_stores() -> tuple[Path, ...]:
    """Where we, Claude Code and the SDK keep credentials."""
    ours = credentials.location(), data_folder() / "mcp"
    return *ours, claude_folder() / ".credentials.json", credentials.sdk_folder()
