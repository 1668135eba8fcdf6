import base64
import io
import os
import sys

import msgspec
import pytest
from PIL import Image
from pypdf import PdfReader, PdfWriter

from agent_tui.system import isolation
from agent_tui.tools.edit import Edit
from agent_tui.tools.glob import Glob
from agent_tui.tools.grep import Grep
from agent_tui.tools.notebook_edit import NotebookEdit
from agent_tui.tools.read import Read
from agent_tui.tools.write import Write


def test_the_definitions_are_small():
    tools = (Read, Write, Edit, Grep, Glob, NotebookEdit)
    assert len(msgspec.json.encode([tool().definition for tool in tools])) < 3700


async def test_a_file_is_read_by_pages(session, write_tree):
    write_tree({"a.txt": "one\r\n\ttwo\nthree\x0c!\nfour", "empty": ""})

    async def read(**input):
        return (await session.use("Read", file_path="a.txt", **input)).content

    assert await read() == "1→one\n2→\ttwo\n3→three\x0c!\n4→four"
    assert await read(offset=2, limit=1) == "2→\ttwo\n(More follows: use offset=3.)"
    assert await read(offset=4, limit=1) == "4→four"
    assert await read(offset=9) == "(The file ends at line 4.)"
    assert (await session.use("Read", file_path="empty")).content == "(The file is empty.)"


async def test_a_page_fits_the_result_limit(session, write_tree):
    write_tree({"wide.txt": ("x" * 999 + "\n") * 500})
    content = (await session.use("Read", file_path="wide.txt")).content
    *lines, note = content.split("\n")
    assert len(content) <= session.agent.workspace.result_limit
    assert lines[-1] == f"{len(lines)}→{'x' * 999}"
    assert note == f"(More follows: use offset={len(lines) + 1}.)"


async def test_huge_files_and_lines_get_a_bounded_answer(session, project):
    with open(project / "huge.log", "wb") as file:
        file.write(b"line \xc3\xa9\n" * 200_000 + b"needle\n")
        file.truncate(2 * 2**30)  # sparse, so one endless line follows
    done = await session.use("Read", file_path="huge.log", offset=200_000, limit=2)
    assert done.content == "200000→line é\n200001→needle\n(More follows: use offset=200002.)"
    done = await session.use("Read", file_path="huge.log", offset=200_002)
    assert "(Line 200002 is cut here." in done.content
    done = await session.use("Edit", file_path="huge.log", old_string="needle", new_string="")
    assert "too large to edit: 2,048.0 MB, and the limit is 16 MB" in done.content


async def test_what_is_not_a_text_file_is_refused_with_the_cause(session, project, write_tree):
    write_tree({"program": b"\x7fELF\0\0", "users.py": "", "fake.png": "text", "fake.pdf": "text"})
    os.mkfifo(project / "pipe")
    (project / "loop").symlink_to("loop")
    for path, cause in {
        "program": "binary file",
        "pipe": "is a pipe",
        "/dev/zero": "is a device",
        "loop": "Too many levels of symbolic links",
        "user.py": "Did you mean users.py?",
        "users.py/x": "Not a directory",
        "fake.png": "format is unknown",
        "fake.pdf": "PDF cannot be read",
        "a\0b": "Invalid input",
    }.items():
        session.answers.clear()
        done = await session.use("Read", file_path=path, answers="y")
        assert (done.state, cause in done.content) == ("failed", True), done.content


async def test_a_listing_leaves_out_what_a_rule_denies(guarded, write_tree):
    write_tree({"src/b.py": "", "src/a/c.py": "", "src/secret.txt": ""})
    assert (await guarded.use("Read", file_path="src")).content == "a/\nb.py"
    assert "secret" not in (await guarded.use("Read", file_path="src/secrets.tx")).content[14:]


async def test_an_image_is_sent_as_what_it_is_and_within_the_limits(session, project):
    Image.new("RGB", (30, 20)).save(project / "small.png", "jpeg")
    Image.new("P", (4000, 100)).save(project / "wide.bmp")
    (block,) = (await session.use("Read", file_path="small.png")).content
    assert block["source"]["media_type"] == "image/jpeg"
    block, note = (await session.use("Read", file_path="wide.bmp")).content
    assert Image.open(io.BytesIO(base64.b64decode(block["source"]["data"]))).size == (2000, 50)
    assert note["text"] == "The original is 4000×100; this copy is 2000×50."


async def test_a_png_with_a_damaged_optional_chunk_is_sent_without_it(session, project):
    Image.new("RGB", (2, 2)).save(png := io.BytesIO(), "png")
    sound = png.getvalue()
    (project / "a.png").write_bytes(sound[:33] + b"\0\0\0\3tEXta\0bBAD!" + sound[33:])
    (block,) = (await session.use("Read", file_path="a.png")).content
    assert base64.b64decode(block["source"]["data"]) == sound


async def test_a_pdf_is_read_by_pages(start, project):
    writer = PdfWriter()
    for number in range(1, 31):
        writer.add_blank_page(number, 100)
    writer.write(project / "a.pdf")
    session = await start()
    heading, block = (await session.use("Read", file_path="a.pdf", pages="29-40")).content
    pages = PdfReader(io.BytesIO(base64.b64decode(block["source"]["data"]))).pages
    assert [page.mediabox.width for page in pages] == [29, 30]
    assert heading["text"] == "Pages 29-30 of 30."
    assert "at most 20" in (await session.use("Read", file_path="a.pdf", pages="1-30")).content
    other = await start(model="local-model")
    assert "Only their text" in (await other.use("Read", file_path="a.pdf")).content


@pytest.mark.parametrize(
    ("text", "codec"), [("設定ファイル", "shift_jis"), ("读取配置", "gbk"), ("Привет", "cp1251")]
)
async def test_a_legacy_script_is_named_as_the_cause_and_survives_an_edit(
    session, edit, project, text, codec
):
    (file := project / "a.txt").write_bytes(f"# {text}\nx = 1\n".encode(codec))
    cause = "Shift JIS, GBK or Windows-1251"
    assert cause in (await session.use("Read", file_path="a.txt")).content
    assert cause in (await edit(file, text, "other")).content
    assert cause in (await edit(file, "x = 1", f"x = '{text}'")).content
    await edit(file, "x = 1", "x = 2")
    assert file.read_bytes().decode(codec) == f"# {text}\nx = 2\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux bounds a child's memory")
async def test_a_file_that_takes_too_much_memory_to_parse_is_refused(session, project, monkeypatch):
    monkeypatch.setattr(isolation, "MEMORY", 100 * 2**20)
    Image.new("1", (7000, 7000)).save(project / "a.png")
    (project / "a.ipynb").write_text('{"cells": [], "x": [' + "[]," * 2_000_000 + "[]]}")
    for name in ("a.png", "a.ipynb"):
        done = await session.use("Read", file_path=name)
        assert done.content == f"{name} cannot be read: it takes over 100 MB of memory."


async def test_a_pdf_that_takes_too_long_is_given_up(session, write_tree, monkeypatch):
    monkeypatch.setattr(isolation, "SECONDS", 0)
    write_tree({"a.pdf": "%PDF-1.7"})
    done = await session.use("Read", file_path="a.pdf")
    assert done.content == "a.pdf cannot be read: it takes over 0 seconds."
