"""Entries for a list of MCP servers."""

import json
import sys
from pathlib import Path

REAL_SERVER = str(Path(__file__).with_name("real_server.py"))
REAL = {"command": sys.executable, "args": [REAL_SERVER]}


def odd(**options):
    script = str(Path(__file__).with_name("odd_server.py"))
    return {"command": sys.executable, "args": ["-S", script, json.dumps(options)]}


def tool(name, description="A tool.", **schema):
    return {"name": name, "description": description, "inputSchema": {"type": "object", **schema}}
