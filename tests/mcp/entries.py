"""Entries for a list of MCP servers, and a way to upset the real one."""

import json
import sys
from pathlib import Path

import httpx2

REAL_SERVER = str(Path(__file__).with_name("real_server.py"))
REAL = {"command": sys.executable, "args": [REAL_SERVER]}


def odd(**options):
    script = str(Path(__file__).with_name("odd_server.py"))
    return {"command": sys.executable, "args": ["-S", script, json.dumps(options)]}


async def trouble(url, what):
    async with httpx2.AsyncClient(verify=False) as client:  # no certificates to load
        await client.get(httpx2.URL(url).join(f"/trouble?{what}"))


def tool(name, description="A tool.", **schema):
    return {"name": name, "description": description, "inputSchema": {"type": "object", **schema}}
