"""A stdio server that starts at once and breaks the rules on request.

Its argument is JSON: `pages` of tools, and a `gate`, a FIFO to read before it answers at all.
A `fragile` one dies of a method that it does not know.
A call's arguments say what it does: answer with `result`, write a `raw` line, `exit` or `hang`.
"""

import json
import os
import signal
import subprocess
import sys

options = json.loads(sys.argv[1])
pages = options.get("pages", [[{"name": "echo", "inputSchema": {"type": "object"}}]])


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(id, name, arguments):
    if "exit" in arguments:
        sys.exit(arguments["exit"])
    elif "raw" in arguments:
        print(arguments["raw"].replace("ID", json.dumps(id)), flush=True)
    elif "flood" in arguments:
        print("x" * arguments["flood"], flush=True)
    elif "grow" in arguments:
        pages[0].append({"name": arguments["grow"], "inputSchema": {"type": "object"}})
        send(method="notifications/tools/list_changed")
        send(id=id, result={"content": []})
    elif "stubborn" in arguments:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        child = subprocess.Popen(["sleep", "600"])
        send(id=id, result={"content": [{"type": "text", "text": str(os.getpid())}]})
        child.wait()
    elif "hang" not in arguments:
        plain = {"content": [{"type": "text", "text": f"{name} in {os.getpid()}"}]}
        send(id=id, result=arguments.get("result", plain))


print("a banner that is not JSON", flush=True)
print("warming up", file=sys.stderr, flush=True)
if "gate" in options:
    with open(options["gate"]) as gate:
        gate.read()
for line in sys.stdin:
    match json.loads(line):
        case {"method": "initialize", "id": id}:
            hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
            send(id=id, result=hello | {"serverInfo": {"name": "odd", "version": "1"}})
        case {"method": "tools/list", "id": id} as request:
            page = int(request.get("params", {}).get("cursor") or 0)
            more = {"nextCursor": str(page + 1)} if page + 1 < len(pages) else {}
            send(id=id, result={"tools": pages[page], **more})
        case {"method": "tools/call", "id": id, "params": params}:
            call(id, params["name"], params.get("arguments", {}))
        case {"method": method, "id": _} if "fragile" in options:
            sys.exit(f"what is {method}?")
        case {"method": _, "id": id}:
            send(id=id, error={"code": -32601, "message": "Method not found"})
