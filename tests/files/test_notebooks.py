import base64
import io
import json

import nbformat
import pytest
from PIL import Image

BROKEN = '{"cells": [{"outputs": [1]}]}'


def notebook(minor):
    Image.new("RGB", (2, 2)).save(png := io.BytesIO(), "png")
    plot = {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": ["<Figure>"]}
    outputs = [
        {"output_type": "display_data", "data": plot, "metadata": {}},
        {"output_type": "error", "ename": "E", "evalue": "", "traceback": ["\x1b[31mBoom\x1b[0m"]},
    ]
    code = {"cell_type": "code", "execution_count": 3, "metadata": {"tags": ["keep"]}}
    cells = [
        {"source": "# Café", "cell_type": "markdown", "metadata": {}},
        code | {"outputs": outputs, "source": ["x = 1\n", "plot(x)"]},
    ]
    if minor >= 5:
        cells = [cell | {"id": f"id{number}"} for number, cell in enumerate(cells)]
    return {"nbformat": 4, "nbformat_minor": minor, "metadata": {"z": 1, "a": 2}, "cells": cells}


def saved(content):
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


async def test_a_notebook_is_read_with_its_outputs_and_images(session, write_tree):
    write_tree({"a.ipynb": saved(notebook(5)), "broken.ipynb": BROKEN})
    before, image, after = (await session.use("Read", file_path="a.ipynb")).content
    assert before["text"] == (
        '<cell id="id0" type="markdown">\n# Café\n</cell>\n'
        '<cell id="id1" type="code">\nx = 1\nplot(x)\n<output>\n<Figure>\n</output>'
    )
    assert image["source"]["media_type"] == "image/png"
    assert after["text"] == "<output>\nBoom\n</output>\n</cell>"
    assert (await session.use("Read", file_path="broken.ipynb")).content == f"1→{BROKEN}"


@pytest.mark.parametrize(("minor", "prefix"), [(5, "id"), (2, "cell-")])
async def test_other_cells_and_metadata_stay_as_they_were(session, project, minor, prefix):
    content = notebook(minor)
    (file := project / "a.ipynb").write_text(saved(content))
    await session.use("Read", file_path="a.ipynb")

    async def change(**input):
        done = await session.use("NotebookEdit", notebook_path="a.ipynb", **input)
        nbformat.validate(json.loads(file.read_text()))
        return done

    await change(cell_id=f"{prefix}0", new_source="a\nb", edit_mode="insert", cell_type="code")
    inserted = json.loads(file.read_text())["cells"][1]
    assert (inserted["source"], "id" in inserted) == (["a\n", "b"], minor == 5)
    await change(cell_id=inserted.get("id", "cell-1"), edit_mode="delete")
    assert file.read_text() == saved(content)

    done = await change(cell_id=f"{prefix}1", new_source="x = 2\nplot(x)")
    content["cells"][1] |= {
        "source": ["x = 2\n", "plot(x)"],
        "outputs": [],
        "execution_count": None,
    }
    assert (file.read_text(), done.summary) == (saved(content), "+1 −1")
    await change(cell_id=f"{prefix}1", new_source="words", cell_type="markdown")
    assert f"{prefix}0, {prefix}1" in (await change(cell_id="nope", new_source="")).content
