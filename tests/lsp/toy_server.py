"""A language server for the parts of the protocol that jedi-language-server lacks.

It counts in UTF-16, and knows one file. Each "bad" in it is an error; "crash" ends the server.
"""

import json
import re
import sys

uri, text, events, indexed, asked = "", "", [], [], 0


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.flush()


def ranges(word):
    for number, line in enumerate(text.split("\n")):
        for match in re.finditer(word, line):
            start = {
                "line": number,
                "character": len(line[: match.start()].encode("utf-16le")) // 2,
            }
            yield {"start": start, "end": start}


def item(word):
    [first, *_] = ranges(word)
    return {"name": word, "kind": 12, "uri": uri, "range": first, "selectionRange": first}


def answer(method, params):
    match method:
        case "initialize":
            names = ("implementation", "callHierarchy", "workspaceSymbol")
            return {"capabilities": {f"{name}Provider": {} for name in names}}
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
                send(method="$/progress", params={"token": 1, "value": {"kind": kind}})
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
        found = [{"range": each, "message": "it is bad"} for each in ranges("bad")]
        found += [{"range": each, "message": "meh", "severity": 2} for each in ranges("meh")]
        send(method="textDocument/publishDiagnostics", params={"uri": uri, "diagnostics": found})
    elif method == "workspace/didChangeWatchedFiles":
        events += params["changes"]
    elif method and "id" in message:
        asked += 1  # the same number as a client that counts would be waiting for
        send(id=asked, method="workspace/configuration", params={"items": []})
        send(id=message["id"], result=answer(method, params))
