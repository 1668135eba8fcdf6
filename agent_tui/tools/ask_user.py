"""AskUserQuestion: a short multiple-choice form."""

from typing import Annotated

from msgspec import Meta

from agent_tui.events.live import FormAsked
from agent_tui.events.values import FormField, Option, Table
from agent_tui.permissions.access import Access
from agent_tui.tools.base import Call, Halt, Input, Result, Tool, ToolError
from agent_tui.tools.workspace import Workspace


class OptionInput(Input, frozen=True):
    label: str
    description: str = ""


class QuestionInput(Input, frozen=True, rename="camel"):
    question: str
    options: tuple[OptionInput, ...]
    header: str = ""
    multi_select: bool = False


class AskInput(Input, frozen=True):
    questions: Annotated[tuple[QuestionInput, ...], Meta(min_length=1, max_length=4)]


class AskUserQuestion(Tool[AskInput]):
    name = "AskUserQuestion"
    description = "Ask the user to decide what you cannot. They can also type their own answer."
    input_type = AskInput
    main_only = needs_user = True

    def target(self, args: AskInput, workspace: Workspace) -> str:
        return args.questions[0].question

    def access(self, args: AskInput, workspace: Workspace) -> Access:
        return Access(internal=True)

    async def run(self, args: AskInput, call: Call) -> Result:
        answer = await call.workspace.ask(FormAsked(tuple(map(_field, args.questions))))
        if answer and not answer.choice:
            raise Halt("interrupted")
        if answer is None or answer.choice != "y":
            raise ToolError("The user gave no answer. Use your judgement, or ask in plain words.")
        rows = tuple(zip((q.question for q in args.questions), answer.fields, strict=False))
        text = "\n".join(f"{question}\nThe user's answer: {given}" for question, given in rows)
        views = (Table(("Question", "Answer"), rows),)
        summary = "; ".join(given for _, given in rows)
        return Result(text, summary, views, response={"answers": dict(rows)})


def _field(asked: QuestionInput) -> FormField:
    options = tuple(Option(option.label, option.description) for option in asked.options)
    return FormField(asked.question, asked.header, options, asked.multi_select)
