"""Images and PDFs, as content blocks that the API accepts. Call these through `isolated`."""

import base64
import io
import re
import zlib
from pathlib import Path

from agent_tui.events.values import Json
from agent_tui.session.blocks import text_block
from agent_tui.system.text import counted
from agent_tui.tools.base import Result, ToolError

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".ico"}
_ACCEPTED = {"PNG", "JPEG", "GIF", "WEBP"}
_LONGEST_SIDE = 2000  # what a request with many images allows
_MOST_PIXELS = 50_000_000
_MOST_BYTES = 3_500_000  # under 5 MB once encoded
_MOST_PAGES = 20
_PNG = b"\x89PNG\r\n\x1a\n"


def _block(kind: str, media_type: str, data: bytes) -> Json:
    encoded = base64.b64encode(data).decode()
    return {"type": kind, "source": {"type": "base64", "media_type": media_type, "data": encoded}}


def image_block(data: bytes) -> Json:
    return _fit(data)[0]


def read_image(path: Path) -> Result:
    block, size, sent = _fit(path.read_bytes())
    note = text_block(f"The original is {size}; this copy is {sent}.")
    return Result((block,) if sent == size else (block, note), size)


def _fit(data: bytes) -> tuple[Json, str, str]:
    """A block within the API's limits, with the image's size before and after.

    It is decoded in full, since one damaged image in the history would fail every later request.
    """
    from PIL import Image, ImageOps, UnidentifiedImageError

    data = _without_damaged_extras(data)
    try:
        with Image.open(io.BytesIO(data), formats=[*_ACCEPTED, "BMP", "TIFF", "ICO"]) as image:
            size, kind = f"{image.width}×{image.height}", image.format or ""
            if image.width * image.height > _MOST_PIXELS:
                raise ToolError(f"The image is {size}, over {_MOST_PIXELS:,} pixels.")
            image.load()
            if kind in _ACCEPTED and max(image.size) <= _LONGEST_SIDE and len(data) <= _MOST_BYTES:
                return _block("image", f"image/{kind.lower()}", data), size, size
            small = image if image.mode in ("RGB", "RGBA", "L") else image.convert("RGBA")
            small.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            small = ImageOps.exif_transpose(small)
            small.save(output := io.BytesIO(), kind := "jpeg" if kind == "JPEG" else "png")
            if output.tell() > _MOST_BYTES:
                small.convert("RGB").save(output := io.BytesIO(), kind := "jpeg")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = "its format is unknown" if isinstance(error, UnidentifiedImageError) else error
        raise ToolError(f"The image cannot be read: {cause}.") from None
    return (
        _block("image", f"image/{kind}", output.getvalue()),
        size,
        f"{small.width}×{small.height}",
    )


def _without_damaged_extras(data: bytes) -> bytes:
    """Viewers skip a PNG's optional chunk whose checksum is wrong, but Pillow gives up."""
    if not data.startswith(_PNG):
        return data
    kept, start = [_PNG], len(_PNG)
    while data[start + 4 : start + 8].isalpha():
        chunk = data[start : (start := start + 12 + int.from_bytes(data[start : start + 4]))]
        if chunk[4:5].isupper() or zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
            kept.append(chunk)
    return b"".join(kept)


def read_pdf(path: Path, pages: str | None, as_text: bool) -> Result:
    """`as_text` is for a model that may not take documents."""
    from pypdf import PdfReader, PdfWriter

    try:
        every = PdfReader(path).pages
        chosen = _chosen(pages, len(every))
        heading = f"Pages {chosen[0] + 1}-{chosen[-1] + 1} of {len(every)}."
        summary = counted(len(chosen), "page")
        if not as_text:
            writer = PdfWriter()
            for index in chosen:
                writer.add_page(every[index])
            writer.write(output := io.BytesIO())
            if output.tell() <= _MOST_BYTES:
                document = _block("document", "application/pdf", output.getvalue())
                return Result((text_block(heading), document), summary)
        texts = [f"--- page {index + 1} ---\n{every[index].extract_text()}" for index in chosen]
    except (ToolError, MemoryError):
        raise
    except Exception as error:  # a damaged file makes the parser fail in any way at all
        raise ToolError(f"The PDF cannot be read: {error}.") from None
    return Result("\n".join([f"{heading} Only their text is shown.", *texts]), summary)


def _chosen(pages: str | None, total: int) -> range:
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", pages or f"1-{_MOST_PAGES}")
    chosen = range(total)[max(int(match[1]) - 1, 0) : int(match[2] or match[1])] if match else None
    if not chosen or len(chosen) > _MOST_PAGES:
        raise ToolError(
            f'Give pages as "3" or "1-5", at most {_MOST_PAGES} at a time. '
            f"The PDF has {counted(total, 'page')}."
        )
    return chosen
