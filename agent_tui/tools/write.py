"""Write: create a file, or replace all of it."""

from agent_tui.tools.base import Input, ToolError
from agent_tui.tools.files.disk import Argument
from agent_tui.tools.files.editing import EditingTool, Revision
from agent_tui.tools.files.line_ends import usual_end, with_ends_of


class WriteInput(Input, frozen=True):
    file_path: Argument
    content: str


class Write(EditingTool[WriteInput]):
    name = "Write"
    description = (
        "Create a file and its folders, or replace the whole of one that you have read. "
        "For a partial change use Edit."
    )
    input_type = WriteInput

    def path(self, args: WriteInput) -> str:
        return args.file_path

    def revise(self, args: WriteInput, text: str | None) -> Revision:
        if args.file_path.endswith("/"):
            raise ToolError("file_path names a folder. Write a file in it, which creates it too.")
        content = args.content
        if text is None:
            return Revision(content, "created.", {"type": "create", "content": content})
        if "\r\n" not in content:
            content = with_ends_of(text, content, usual_end(text))
        return Revision(content, "replaced.", {"type": "update", "content": args.content})
