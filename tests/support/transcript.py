"""A transcript alone on a screen, and the events of a session to show in it."""

from textual.app import App

from agent_tui.events import durable as e
from agent_tui.events.live import CallOutput
from agent_tui.events.values import Diff, Usage
from agent_tui.ui import themes
from agent_tui.ui.transcript.pane import Transcript

REPORT = """\
## Pagination

`list_users` now takes **page** and *size*; see [the guide](https://example.test/paging).

- pages count from 1
  - a size over 100 is refused
1. run the tests

```python
def list_users(page: int = 1) -> list[User]:
    return query("users")[(page - 1) * 20 :][:20]  # 日本語 too
```

| case | before | after |
|---|--:|--:|
| 小さい 🙂 | 12 ms | 3 ms |
| large | 480 ms | 95 ms |

> Old clients keep working.
"""
PATCH = """\
@@ -40,3 +40,4 @@
 @app.get("/users")
-def list_users():
-    return query("users")
+def list_users(page=1):
+    return query("users", page)
+    # twenty to a page
"""


class TranscriptApp(App):
    def __init__(self, events=(), theme="dark"):
        super().__init__(ansi_color=True if themes.no_color() else None)
        themes.use(self, theme)
        self.transcript = Transcript()
        self.transcript.apply(events)
        self.posted = []

    def compose(self):
        yield self.transcript

    def on_copy(self, message):
        self.posted.append(message.text)

    def on_selected(self, message):
        self.selected = (message.request, message.call)

    def on_open_wire(self, message):
        self.posted.append(message.request)

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)


def replied(request, *blocks, agent=""):
    content = tuple({"type": "text", "text": b} if isinstance(b, str) else b for b in blocks)
    return e.Replied(request, content, "end_turn", "model", Usage(), agent=agent)


def use(call, tool, **input):
    return {"type": "tool_use", "id": call, "name": tool, "input": input}


def called(request, tool, target, summary="", *, state="ok", content="", views=(), agent=""):
    call = f"call{request}"
    field = "command" if tool == "Bash" else "file_path"
    return [
        replied(request, use(call, tool, **{field: target}), agent=agent),
        e.CallStarted(call, tool, target, agent=agent),
        e.CallFinished(call, state, content, summary, views, 0.004, agent=agent),
    ]


def work():
    thought = {"type": "thinking", "thinking": "The endpoint is under api/.\nGrep will find it."}
    return [
        e.Prompted("add pagination to the users endpoint"),
        e.ContextAdded("instructions:CLAUDE.md", ({"type": "text", "text": "Be brief. " * 120},)),
        replied(1, thought, "I'll find the endpoint first."),
        *called(2, "Grep", "def list_users", "1 file"),
        replied(3, use("explore", "Agent", description="Find the callers")),
        e.CallStarted("explore", "Agent", "Find the callers"),
        e.SubagentStarted("explore", "Explore", "Find the callers", "haiku", agent="a"),
        e.Prompted("Who calls list_users?", agent="a"),
        *called(4, "Read", "web/src/pages/admin/users/table/rows/Row.tsx", "88 lines", agent="a"),
        replied(10, "One caller.", agent="a"),
        e.SubagentEnded("One caller.", agent="a"),
        e.CallFinished("explore", "ok", "One caller.", "1 call", seconds=12.3),
        *called(5, "Edit", "api/users.py", "+3 −2", views=(Diff("api/users.py", PATCH),)),
        *called(6, "Bash", "rm -rf build", state="denied"),
        *called(7, "Bash", "pytest -q", "exit 1", state="failed", content="2 failed"),
        replied(8, REPORT),
        e.TurnEnded("done"),
    ]


def trouble():
    return [
        e.Compacted("auto", "The user wants **pagination**.", (), "", 238_000, 12_400),
        e.ModeChanged("acceptEdits"),
        e.Noticed("The server github did not start.", "warning"),
        e.Prompted("now the orders"),
        e.TurnEnded("error", "The API refused the key.", "Check ANTHROPIC_API_KEY.", True),
        replied(9, use("run", "Bash", command="pytest -q")),
        e.CallStarted("run", "Bash", "pytest -q", at=2**40),
        CallOutput("run", "collecting\r\x1b[32mtests/test_users.py ..F\x1b[0m\n"),
    ]
