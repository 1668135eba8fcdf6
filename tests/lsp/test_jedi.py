"""Against the real jedi-language-server. It is slow to start, so each test asks several things."""

import json

import psutil
import pytest

from agent_tui.events.live import ApprovalAsked
from agent_tui.lsp import diagnostics

SHAPES = '''\
class Circle:
    def area(self):
        """The space inside."""
        return 3
'''
MAIN = """\
from shapes import Circle
from vault import unlock
label = "😀 é 日本"; größe = Circle()
print("😀😀", größe, unlock)
"""
VAULT = '''\
from shapes import Circle
def unlock():
    """The code is 1234."""
'''
JEDI = {"command": ["jedi-language-server"], "languages": {".py": "python"}}


@pytest.fixture
async def session(start, project):
    for name, text in {"shapes.py": SHAPES, "main.py": MAIN, "vault.py": VAULT}.items():
        (project / name).write_text(text)
    settings = json.dumps({"language_servers": {"jedi": JEDI}})  # whatever else is on PATH
    return await start(
        settings=settings, mode="acceptEdits", disallowed_tools=("Read(./vault.py)",)
    )


async def test_navigation(session, project):
    async def ask(operation, path="main.py", **where):
        return (await session.use("LSP", operation=operation, filePath=path, **where)).content

    defined = await ask("goToDefinition", line=3, character=28)
    assert defined == "shapes.py:1:7  class Circle:"
    assert await ask("findReferences", line=4, character=13) == (
        'main.py:3:19  label = "😀 é 日本"; größe = Circle()\n'
        'main.py:4:13  print("😀😀", größe, unlock)'
    )
    assert "The space inside." in await ask("hover", "shapes.py", line=2, query="area")
    assert await ask("documentSymbol", "shapes.py") == (
        "shapes.py:1:7  class Circle  class Circle:\n"
        "shapes.py:2:9  method Circle.area  def area(self):"
    )
    assert "shapes.py:1:7" in await ask("workspaceSymbol", query="Circle")
    assert "has no incomingCalls. It has: goToD" in await ask("incomingCalls", line=1, character=1)

    references = await ask("findReferences", line=3, query="Circle")
    assert "vault" not in references
    assert "a Read rule denies" in references
    assert "a Read rule denies" in await ask("hover", line=4, query="unlock")
    assert "unlock" not in await ask("documentSymbol", "vault.py")

    (project / "shapes.py").write_bytes(f"\n\n{SHAPES}".replace("\n", "\r\n").encode("utf-8-sig"))
    assert await ask("goToDefinition", line=3, query="Circle") == "shapes.py:3:7  class Circle:"
    assert session.of(ApprovalAsked) == []

    server = next(p for p in psutil.Process().children() if p.name().startswith("jedi"))
    assert "ANTHROPIC_API_KEY" not in server.environ()
    await session.close()
    assert not server.is_running()


async def test_an_edit_reports_the_error_that_it_caused(session, monkeypatch):
    monkeypatch.setattr(diagnostics, "WAIT", 30)
    await session.use("LSP", operation="documentSymbol", filePath="shapes.py")
    await session.use("Read", file_path="shapes.py")
    edit = await session.use("Edit", file_path="shapes.py", old_string="(self):", new_string="(:")
    assert edit.state == "ok", edit.content
    assert "New errors, from jedi-language-server:\nshapes.py:2:" in edit.content
