"""Sets the demo up, apart from the user's own projects, settings and credentials."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

from msgspec.structs import replace

from agent_tui.demo.model import ScriptedModel
from agent_tui.demo.story import FILES
from agent_tui.settings.folders import config_folder
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags, Settings

_MODEL = "scripted-demo"
_CONFIG = f"""\
model = "{_MODEL}"
small_model = "{_MODEL}"
models.{_MODEL} = {{ window = 250000, max_output = 32000, input = 0, output = 0 }}
"""


@contextmanager
def demo(flags: Flags = Flags()) -> Iterator[Settings]:  # noqa: B008
    with (
        tempfile.TemporaryDirectory(prefix="agent-tui-demo-") as scratch,
        ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server,
    ):
        home = Path(scratch).resolve()
        kept = {
            k: v for k, v in os.environ.items() if not k.startswith(("ANTHROPIC", "CLAUDE", "XDG"))
        }
        own = {
            "HOME": str(home),
            "ANTHROPIC_API_KEY": "none",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "NO_PROXY": "127.0.0.1",
        }
        with _environment(kept | own):
            files = {home / "users-api" / name: text for name, text in FILES.items()}
            for path, text in (files | {config_folder() / "config.toml": _CONFIG}).items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
            try:
                yield load(
                    home / "users-api", replace(flags, model=None, profile=None, persist=False)
                )
            finally:
                server.shutdown()


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
