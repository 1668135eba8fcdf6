"""A language server for the parts of the protocol that jedi-language-server lacks.

It counts in UTF-16, and knows one file. Each "bad" in it is an error; "crash" ends the server.
Given the name of a real server as its argument, it has that one's habits.
"""

import json
import re
import sys
import threading
from pathlib import Path

uri, text, events, indexed, asked = "", "", [], [], 0
product = sys.argv[1] if sys.argv[1:] else "toy"
listed = threading.Event()  # it knows the project's files
searches = []


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.flush()


def progress(token, kind, **more):
    send(method="$/progress", params={"token": token, "value": {"kind": kind, **more}})


def publish(*words):
    found = [{"range": each, "message": "it is bad"} for word in words for each in ranges(word)]
    found += [{"range": each, "message": "meh", "severity": 2} for each in ranges("meh")]
    listed.set()
    send(method="textDocument/publishDiagnostics", params={"uri": uri, "diagnostics": found})


def compile_it():
    publish("bad", "late")
    progress("check", "end")


def search(id):
    send(id=id, result=[item("leaf")] if listed.is_set() and id == searches[-1] else [])


def ranges(word):
    for number, line in enumerate(text.split("\n")):
        for match in re.finditer(word, line):
            units = len(line[: match.start()].encode("utf-16le")) // 2
            start = {"line": number, "character": match.start() if product == "pylsp" else units}
            yield {"start": start, "end": start}


def item(word):
    [first, *_] = ranges(word)
    return {"name": word, "kind": 12, "uri": uri, "range": first, "selectionRange": first}


def answer(method, params):
    match method:
        case "initialize":
            names = ("implementation", "callHierarchy", "workspaceSymbol", "references")
            capabilities = {f"{name}Provider": {} for name in names}
            return {"capabilities": capabilities, "serverInfo": {"name": product}}
        case "textDocument/implementation":
            at = params["position"]
            return [{"targetUri": uri, "targetSelectionRange": {"start": at, "end": at}}]
        case "textDocument/prepareCallHierarchy":
            return (
                [item("helper")] if params["position"] == item("helper")["range"]["start"] else None
            )
        case "callHierarchy/incomingCalls":
            return [{"from": item("main"), "fromRanges": [*ranges("helper")][1:]}]
        case "callHierarchy/outgoingCalls":
            return [{"to": item("leaf"), "fromRanges": []}]
        case "workspace/symbol" if params["query"] == "endless":
            sys.stdout.buffer.write(b"Content-Length: 1000000000\r\n\r\n")
        case "workspace/symbol" if params["query"] == "malformed":
            return [{"name": 1, "location": 2}]
        case "workspace/symbol" if params["query"] == "indexed":
            if indexed:
                return [item("leaf")]
            indexed.append(True)
            for kind in ("begin", "end"):
                progress(1, kind)
        case "workspace/symbol":
            return [{"name": f"event {e['type']}", "location": {"uri": e["uri"]}} for e in events]
    return None


while header := sys.stdin.buffer.readline():
    while sys.stdin.buffer.readline().strip():
        pass
    message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    method, params = message.get("method"), message.get("params")
    sys.stderr.write("chatter " * 10_000)  # more than a pipe holds
    if method in ("textDocument/didOpen", "textDocument/didChange"):
        uri = params["textDocument"]["uri"]
        text = params.get("contentChanges", [params["textDocument"]])[0]["text"]
        if "crash" in text:
            sys.exit("the toy broke")
        if "slow" in text:
            progress("check", "begin")
        known = any(Path(event["uri"]).name == "made.toy" for event in events)
        words = ("bad",) if known else ("bad", "made")
        if product == "pyright":
            threading.Timer(0.3, publish, words).start()
        else:
            publish(*words)
    elif method == "textDocument/didSave" and product == "rust-analyzer":
        threading.Timer(0.6, compile_it).start()
    elif method == "textDocument/references":
        searches.append(message["id"])
        threading.Timer(0.1, search, [message["id"]]).start()
    elif method == "initialized" and product == "gopls":
        progress("load", "begin", title="Error loading workspace", message="go.mod:3: nonsense")
    elif method == "initialized" and product == "rust-analyzer":
        status = {"health": "error", "quiescent": True, "message": "No Cargo.toml"}
        send(method="experimental/serverStatus", params=status)
    elif method == "workspace/symbol" and params["query"] == "terse":
        searches.append(message["id"])
        send(id="bare", method="workspace/workspaceFolders")
    elif message.get("id") == "bare":
        send(id=searches[-1], error=None)
    elif method == "workspace/didChangeWatchedFiles":
        events += params["changes"]
    elif method and "id" in message:
        asked += 1  # the same number as a client that counts would be waiting for
        send(id=asked, method="workspace/configuration", params={"items": []})
        send(id=message["id"], result=answer(method, params))
