"""Jupyter notebooks, read and saved so that what is not edited stays as it was."""

import base64
import binascii
import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from agent_tui.events.values import Json
from agent_tui.session.blocks import text_block
from agent_tui.system.controls import clean
from agent_tui.system.text import counted, decode
from agent_tui.tools.base import Result, ToolError
from agent_tui.tools.files.line_ends import usual_end
from agent_tui.tools.files.media import image_block

_OUTPUT_CHARACTERS = 4000
_MOST_IMAGES = 10


def parse(text: str) -> Json:
    """As plain JSON: nbformat's own reader and writer add ids, sort keys and split lines anew."""
    try:
        notebook = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The notebook is not valid JSON: {error}.") from None
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise ToolError("It is not a notebook of format 4: it has no list of cells.")
    return dict(notebook)


def serialise(notebook: Json, like: str) -> str:
    """In the layout of the text `like`."""
    indent = re.match(r"\s*\{\r?\n([ \t]*)", like)
    text = json.dumps(
        notebook,
        indent=indent[1] if indent else None,
        separators=None if indent or '"cells": ' in like else (",", ":"),
        ensure_ascii=like.isascii() and bool(re.search(r"(?<!\\)\\u(?!00[01])", like)),
    )
    return text.replace("\n", usual_end(like)) + like[len(like.rstrip()) :]


def cell_ids(notebook: Json) -> list[str]:
    """A cell without an id goes by its position."""
    return [str(cell.get("id") or f"cell-{n}") for n, cell in enumerate(notebook["cells"])]


def joined(value: object) -> str:
    return "".join(map(str, value)) if isinstance(value, list) else str(value or "")


def read_notebook(path: Path, first: int, limit: int, room: int) -> Result | None:
    """At most `limit` cells from cell `first` on, which counts from 1. None, if it is damaged."""
    try:
        decoded = decode(path.read_bytes())
        return _page(parse(decoded.text if decoded else ""), first, limit, room)
    except (ToolError, AttributeError, TypeError):
        return None


def _page(notebook: Json, first: int, limit: int, room: int) -> Result:
    cells = list(zip(cell_ids(notebook), notebook["cells"], strict=True))
    parts: list[str | Json] = []
    shown = images = 0
    for name, cell in cells[first - 1 :][:limit]:
        more = list(_cell(name, cell))
        room -= sum(len(part) + 1 for part in more if isinstance(part, str))
        images += sum(isinstance(part, dict) for part in more)
        if shown and (room < 100 or images > _MOST_IMAGES):
            break
        parts += more
        shown += 1
    if first - 1 + shown < len(cells):
        parts.append(f"(More cells follow: use offset={first + shown}.)")
    blocks: list[Json] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        if is_text:
            blocks.append(text_block("\n".join(map(str, run))))
        else:
            blocks += [part for part in run if isinstance(part, dict)][:_MOST_IMAGES]
    empty = f"(The notebook has {counted(len(cells), 'cell')}.)"
    content = tuple(blocks) if len(blocks) > 1 else blocks[0]["text"] if blocks else empty
    return Result(content, counted(shown, "cell"))


def _cell(name: str, cell: Json) -> Iterator[str | Json]:
    yield f'<cell id="{name}" type="{cell.get("cell_type")}">\n{joined(cell.get("source"))}'
    for output in cell.get("outputs") or ():
        data = output.get("data") or {}
        text = joined(
            output.get("text")
            or "\n".join(output.get("traceback") or ())
            or (output.get("ename") and f"{output['ename']}: {output.get('evalue')}")
            or data.get("text/markdown")
            or data.get("text/plain")
            or f"({', '.join(data)})"
        )
        text = clean(text).rstrip()
        if (cut := len(text) - _OUTPUT_CHARACTERS) > 0:
            half = _OUTPUT_CHARACTERS // 2
            text = f"{text[:half]}\n({cut:,} characters are left out.)\n{text[-half:]}"
        yield f"<output>\n{text}\n</output>"
        if image := data.get("image/png") or data.get("image/jpeg"):
            try:
                yield image_block(base64.b64decode(joined(image)))
            except (ToolError, binascii.Error):
                yield "(This output's image cannot be read.)"
    yield "</cell>"
