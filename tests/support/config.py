"""Writes settings files for tests."""

import json
import shlex


def write(path, content):
    """`content` is text, bytes, or a dict to save as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        content = json.dumps(content, indent=2, ensure_ascii=False)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def hooks(**events):
    """A settings document: `hooks(Stop="exit 2", PreToolUse={"matcher": "Bash", ...})`."""

    def group(handler):
        fields = {"command": handler} if isinstance(handler, str) else dict(handler)
        return {"matcher": fields.pop("matcher", ""), "hooks": [{"type": "command", **fields}]}

    return {
        "hooks": {
            event: [group(each) for each in (given if isinstance(given, list) else [given])]
            for event, given in events.items()
        }
    }


def printing(**output):
    """A command that prints this JSON."""
    return f"echo {shlex.quote(json.dumps(output))}"


def deciding(**specific):
    return printing(hookSpecificOutput=specific)
