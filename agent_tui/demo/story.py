"""The demo's project, and what its scripted model does there."""

from typing import NamedTuple

from agent_tui.events.values import Json

PROMPT = "add pagination to the users endpoint"

FILES = {
    "api/__init__.py": "",
    "api/users.py": '''\
"""The /users endpoint."""

USERS = [{"id": number, "name": f"user{number}"} for number in range(1, 46)]


def list_users():
    """GET /users"""
    return USERS


def get_user(user_id):
    """GET /users/<id>"""
    return next((user for user in USERS if user["id"] == user_id), None)
''',
    "tests/__init__.py": "",
    "tests/test_users.py": """\
import unittest

from api.users import get_user, list_users


class UsersTest(unittest.TestCase):
    def test_lists_users(self):
        self.assertEqual(len(list_users()), 45)

    def test_lists_in_order(self):
        self.assertIn({"id": 1, "name": "user1"}, list(list_users()))

    def test_gets_one_user(self):
        self.assertEqual(get_user(7)["name"], "user7")
""",
}


class Step(NamedTuple):
    text: str
    calls: tuple[tuple[str, Json], ...] = ()
    thinking: str = ""


def _edit(path: str, old: str, new: str) -> tuple[str, Json]:
    return "Edit", {"file_path": path, "old_string": old, "new_string": new}


_TEST = ("Bash", {"command": "python3 -B -m unittest", "description": "Run the tests"})

STEPS = (
    Step(
        "I'll find the endpoint first.",
        (("Grep", {"pattern": "list_users", "output_mode": "content"}),),
        thinking="I need the handler and whatever calls it, since its return value will change.",
    ),
    Step(
        "",
        (("Read", {"file_path": "api/users.py"}), ("Read", {"file_path": "tests/test_users.py"})),
    ),
    Step(
        "It returns every user at once. I'll add `page` and `per_page`, and report the total.",
        (
            _edit(
                "api/users.py",
                'def list_users():\n    """GET /users"""\n    return USERS\n',
                'def list_users(page=1, per_page=20):\n    """GET /users?page=1&per_page=20"""\n'
                "    start = (page - 1) * per_page\n"
                "    users = USERS[start : start + per_page]\n"
                '    return {"users": users, "page": page, "total": len(USERS)}\n',
            ),
        ),
    ),
    Step("", (_TEST,)),
    Step(
        "Two tests still expect a plain list. I'll make them check the pages.",
        (
            _edit(
                "tests/test_users.py",
                "        self.assertEqual(len(list_users()), 45)\n",
                '        self.assertEqual(len(list_users()["users"]), 20)\n'
                '        self.assertEqual(len(list_users(page=3)["users"]), 5)\n',
            ),
            _edit(
                "tests/test_users.py",
                'self.assertIn({"id": 1, "name": "user1"}, list(list_users()))',
                'self.assertEqual(list_users(page=2)["users"][0]["id"], 21)',
            ),
        ),
        thinking="Both failures come from the new response shape, which is the intended change.",
    ),
    Step("", (_TEST,)),
    Step(
        "`GET /users` is paginated, and all three tests pass.\n\n"
        "| Parameter | Default | Meaning |\n|---|--:|---|\n"
        "| `page` | 1 | which page, from 1 |\n| `per_page` | 20 | users on a page |\n\n"
        '```python\nlist_users(page=3)  # {"users": [...], "page": 3, "total": 45}\n```\n\n'
        "That ends the script. Press **Ctrl+O** to inspect a call, or try `/raw`, `/context` "
        "and `/undo`."
    ),
)
OFF_SCRIPT = Step(
    "That went differently from the script, and this model can only follow it. `/undo` takes the "
    "turn back so that you can play it again. For a real model, start `agent-tui` without `--demo`."
)
