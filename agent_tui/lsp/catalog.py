"""Which language server handles a file."""

import shutil
from pathlib import Path

from agent_tui.settings.values import LanguageServer, Settings

_PYTHON = {".py": "python", ".pyi": "python"}
_SCRIPTS = {
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    **dict.fromkeys((".js", ".mjs", ".cjs"), "javascript"),
    ".tsx": "typescriptreact",
    ".jsx": "javascriptreact",
}
_C_FAMILY = {
    **dict.fromkeys((".c", ".h"), "c"),
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"), "cpp"),
}

# In order of preference.
USUAL = (
    LanguageServer(("pyright-langserver", "--stdio"), _PYTHON),
    LanguageServer(("basedpyright-langserver", "--stdio"), _PYTHON),
    LanguageServer(("jedi-language-server",), _PYTHON),
    LanguageServer(("pylsp",), _PYTHON),
    LanguageServer(("typescript-language-server", "--stdio"), _SCRIPTS),
    LanguageServer(("rust-analyzer",), {".rs": "rust"}),
    LanguageServer(("gopls",), {".go": "go"}),
    LanguageServer(("clangd",), _C_FAMILY),
)
# Build scripts and macros, or the project's own copy of the compiler.
_RUN_PROJECT_CODE = ("rust-analyzer", "typescript-language-server")


class LspError(Exception):
    """The message says what went wrong, for the model and the user."""


def server_for(path: Path, settings: Settings) -> LanguageServer:
    """A configured server, else the first usual one on PATH."""
    for server in settings.language_servers.values():
        if path.suffix in server.languages:
            return server
    fitting = [server for server in USUAL if path.suffix in server.languages]
    for server in fitting:
        if shutil.which(server.command[0], path=settings.env.get("PATH")):
            return server
    looked_for = ", ".join(server.command[0] for server in fitting)
    cause = f"none of these is on PATH: {looked_for}" if fitting else "none is configured"
    raise LspError(f"No language server for {path.name}: {cause}. Use Grep instead.")


def needs_approval(server: LanguageServer, settings: Settings) -> bool:
    """Whether starting it would run code from a project that the user has not vouched for."""
    chosen = server in settings.language_servers.values()
    return server.command[0] in _RUN_PROJECT_CODE and not chosen and not settings.trusted
