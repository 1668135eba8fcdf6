"""An MCP tool's result, as content that the API will take."""

import asyncio
import base64
from contextlib import suppress

import msgspec

from agent_tui.events.values import Json, Text, View
from agent_tui.session.blocks import text_block
from agent_tui.system.isolation import Overburdened, isolated
from agent_tui.system.text import counted
from agent_tui.tools.base import Result, ToolError
from agent_tui.tools.files.media import image_block
from agent_tui.tools.servers.downloads import save_download
from agent_tui.tools.workspace import Workspace

MAX_IMAGES = 10  # more are saved as files


async def result_of(answer: Json, workspace: Workspace) -> Result:
    blocks: list[Json] = []
    images = 0
    for item in answer.get("content", ()):
        block = await _block(item, workspace, takes_image=images < MAX_IMAGES)
        images += block["type"] == "image"
        if block["type"] == "image" or block["text"].strip():
            blocks.append(block)
    if "structuredContent" in answer and len(blocks) == images:
        blocks.append(text_block(msgspec.json.encode(answer["structuredContent"]).decode()))
    failed = bool(answer.get("isError"))
    text = "\n".join(block.get("text", "[image]") for block in blocks)
    text = text or ("The tool failed, and gave no reason." if failed else "Done, with no output.")
    count, unit = (images, "image") if images else (text.count("\n") + 1, "line")
    summary = "error" if failed else counted(count, unit)
    # A view is logged whole, so a long result is shown as the model gets it.
    views = (_view(text),) if len(text) <= workspace.result_limit else ()
    return Result(tuple(blocks) if images else text, summary, views, failed, answer)


async def _block(item: Json, workspace: Workspace, *, takes_image: bool) -> Json:
    match item:
        case {"type": "text", "text": text}:
            return text_block(text)
        case {"resource": {"text": text, "uri": uri}}:
            return text_block(f"[{uri}]\n{text}")
        case {"type": "resource_link", "uri": uri, "name": name}:
            return text_block(f"[link: {name}, {uri}] {item.get('description', '')}".rstrip())
        case {"data": encoded} | {"resource": {"blob": encoded}}:
            media_type = item.get("resource", item).get("mimeType", "")
            return await _binary(encoded, media_type, workspace, takes_image)
    return text_block(f"[content of the unknown type {item.get('type')}]")


async def _binary(encoded: str, media_type: str, workspace: Workspace, takes_image: bool) -> Json:
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return text_block(f"[{media_type or 'data'} that is not valid base64]")
    if takes_image and media_type.startswith("image/"):
        with suppress(ToolError, Overburdened):  # a bad image would fail every later request
            return await isolated(image_block, data)
    return text_block(await asyncio.to_thread(save_download, data, media_type, workspace))


def _view(text: str) -> View:
    """Many servers answer with JSON on one line."""
    if text.startswith(("{", "[")):
        with suppress(msgspec.DecodeError, RecursionError):
            return Text(msgspec.json.format(text), "json")
    return Text(text)
