"""Edit: replace text in a file."""

from agent_tui.system.text import counted
from agent_tui.tools.base import Input, ToolError
from agent_tui.tools.files import line_ends
from agent_tui.tools.files.chunks import LARGEST
from agent_tui.tools.files.disk import Argument
from agent_tui.tools.files.editing import EditingTool, Revision

_PLACES_NAMED = 10


class EditInput(Input, frozen=True):
    file_path: Argument
    old_string: str
    new_string: str
    replace_all: bool = False


class Edit(EditingTool[EditInput]):
    name = "Edit"
    description = (
        "Replace text in a file that you have read. old_string must match exactly, indentation "
        "included, and only once unless replace_all is set. The file keeps its encoding and "
        "line ends."
    )
    input_type = EditInput

    def path(self, args: EditInput) -> str:
        return args.file_path

    def revise(self, args: EditInput, text: str | None) -> Revision:
        old, new = line_ends.flatten(args.old_string), line_ends.flatten(args.new_string)
        response = {
            "oldString": args.old_string,
            "newString": args.new_string,
            "replaceAll": args.replace_all,
        }
        if old == new:
            raise ToolError("old_string and new_string are the same, so nothing would change.")
        if not old:
            if text:
                raise ToolError("old_string is empty. Give the text to replace, or use Write.")
            return Revision(new, "written.", response)
        if text is None:
            raise FileNotFoundError

        flat = line_ends.flatten(text)
        places = _line_numbers(flat, old)
        if not places:
            from agent_tui.tools.files.closest import explain_miss

            raise ToolError(f"old_string is not in the file. {explain_miss(flat, old)}")
        count, lines = flat.count(old), ", ".join(map(str, places))
        if len(places) > 1 and not args.replace_all:
            raise ToolError(
                f"old_string occurs {max(count, len(places))} times (lines {lines}). "
                "Add surrounding text to pick one, or set replace_all."
            )
        if len(flat) + count * (len(new) - len(old)) > LARGEST:  # before it is built
            raise ToolError("That would make the file too large to edit.")
        report = f"replaced {counted(count, 'occurrence')}, from line {places[0]}."
        return Revision(line_ends.replace(text, old, new), report, response)


def _line_numbers(text: str, part: str) -> list[int]:
    """Where the first few occurrences start, overlapping ones too."""
    numbers: list[int] = []
    position = -1
    while len(numbers) < _PLACES_NAMED and (position := text.find(part, position + 1)) >= 0:
        numbers.append(text.count("\n", 0, position) + 1)
    return numbers
