"""NotebookEdit: replace, insert or delete one cell."""

from typing import Literal

from agent_tui.events.values import Json, View
from agent_tui.system.diffs import split_lines
from agent_tui.system.imports import preload
from agent_tui.tools.base import Call, Input, Result, ToolError
from agent_tui.tools.files import notebooks
from agent_tui.tools.files.disk import Argument
from agent_tui.tools.files.editing import EditingTool, Revision

_FIRST_WITH_IDS = 5  # format 4.5


class NotebookEditInput(Input, frozen=True):
    notebook_path: Argument
    new_source: str | None = None
    cell_id: str | None = None
    cell_type: Literal["code", "markdown"] | None = None
    edit_mode: Literal["replace", "insert", "delete"] = "replace"


class NotebookEdit(EditingTool[NotebookEditInput]):
    name = "NotebookEdit"
    description = (
        "Change one cell of a Jupyter notebook that you have read. The default is to replace. "
        "insert needs cell_type, and adds a cell after cell_id, or else first."
    )
    input_type = NotebookEditInput

    def path(self, args: NotebookEditInput) -> str:
        return args.notebook_path

    async def preview(self, args: NotebookEditInput, call: Call) -> tuple[View, ...]:
        await preload("nbformat")
        return await super().preview(args, call)

    async def run(self, args: NotebookEditInput, call: Call) -> Result:
        await preload("nbformat")
        return await super().run(args, call)

    def revise(self, args: NotebookEditInput, text: str | None) -> Revision:
        if text is None:
            raise FileNotFoundError
        notebook = notebooks.parse(text)
        cells, ids = notebook["cells"], notebooks.cell_ids(notebook)
        source = args.new_source
        if source is None and args.edit_mode != "delete":
            raise ToolError("new_source is missing.")
        if args.edit_mode == "insert":
            if args.cell_type is None:
                raise ToolError("To insert a cell, give its cell_type.")
            index, old = _index(ids, args.cell_id) + 1 if args.cell_id else 0, None
            cells.insert(index, _new_cell(notebook, args.cell_type, source or ""))
            report = f"inserted cell {notebooks.cell_ids(notebook)[index]}."
        elif args.edit_mode == "delete":
            old = cells.pop(index := _index(ids, args.cell_id))
            report = f"deleted cell {ids[index]}."
        else:
            old = cells[index := _index(ids, args.cell_id)]
            cells[index] = _replaced(old, args.cell_type or old.get("cell_type"), source or "")
            report = f"replaced cell {ids[index]}."
        if args.edit_mode != "replace" and not all("id" in cell for cell in cells):
            report += " Ids are positions in this notebook, so those of later cells have moved."
        shown = _shown(old), _shown(None if args.edit_mode == "delete" else cells[index])
        response = {"cell_id": args.cell_id, "edit_mode": args.edit_mode, "new_source": source}
        return Revision(notebooks.serialise(notebook, like=text), report, response, shown)


def _index(ids: list[str], cell_id: str | None) -> int:
    if ids.count(cell_id or "") != 1:
        raise ToolError(f"cell_id must name exactly one of the cells: {', '.join(ids[:100])}.")
    return ids.index(cell_id or "")


def _new_cell(notebook: Json, kind: str, source: str) -> Json:
    from nbformat import v4

    make = v4.new_code_cell if kind == "code" else v4.new_markdown_cell
    cell = dict(sorted(make(split_lines(source)).items()))  # type: ignore[no-untyped-call]
    if notebook.get("nbformat_minor", 0) in range(_FIRST_WITH_IDS):
        del cell["id"]
    return cell


def _replaced(cell: Json, kind: str, source: str) -> Json:
    """Outputs belong to the old source, so they go."""
    lines = source if isinstance(cell.get("source"), str) else split_lines(source)
    cell = cell | {"cell_type": kind, "source": lines}
    if kind == "code":
        cell.pop("attachments", None)
        return cell | {"execution_count": None, "outputs": []}
    return {key: value for key, value in cell.items() if key not in ("execution_count", "outputs")}


def _shown(cell: Json | None) -> str:
    if cell is None:
        return ""
    return f"# %% [{cell.get('cell_type')}]\n{notebooks.joined(cell.get('source'))}\n"
