"""A language server for tiny Python files that misbehaves on request: `fake_server.py LOG [MODE...]`.

A call leads to the last `def` or `class` of its name, in the order of paths. LOG gets each message.
"""

import json
import os
import re
import sys
import threading
import time
from pathlib import Path
from urllib.parse import unquote

log, modes = Path(sys.argv[1]), set(sys.argv[2:])
documents, writing = {}, threading.Lock()
state = {"root": None, "loading": False, "definitions": 0}


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    with writing:
        os.write(1, b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def load(seconds):
    def end():
        state["loading"] = False
        send(method="$/progress", params={"token": 1, "value": {"kind": "end"}})

    state["loading"] = True
    send(method="$/progress", params={"token": 1, "value": {"kind": "begin", "title": "Indexing"}})
    timer = threading.Timer(seconds, end)
    timer.daemon = True
    timer.start()


def declared(uri):
    text = documents.get(uri) or Path(unquote(uri[7:])).read_text()
    for number, line in enumerate(text.splitlines()):
        if found := re.match(r"\s*(?:def|class) (\w+)", line):
            yield found[1], {"uri": uri, "range": span(number, *found.span(1))}


def definition(parameters):
    state["definitions"] += 1
    if "crashes" in modes and "late" in parameters["textDocument"]["uri"]:
        sys.exit("out of memory")
    if "hangs" in modes:
        time.sleep(600)
    if "reloads" in modes and state["definitions"] == 2:
        load(0.2)
    if "edits" in modes and state["definitions"] == 1:
        app = state["root"] / "app.py"
        app.write_text("\n" + app.read_text())
    if "blind" in modes:
        return []
    if "guesses" in modes:
        return [place for known, place in declared((state["root"] / "lib.py").as_uri()) if known == "speak"]
    if "encloses" in modes:
        return [place for _, place in declared(parameters["textDocument"]["uri"])]
    if "malformed" in modes:
        return [{"uri": 3}]
    position = parameters["position"]
    line = documents[parameters["textDocument"]["uri"]].splitlines()[position["line"]]
    column = len(line.encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le"))
    name = re.search(r"\w*$", line[:column])[0] + re.match(r"\w*", line[column:])[0]
    if "touches" in modes and line[column - 1] == ".":
        return [{"uri": "file:///library/operators.py", "range": span(0, 0, 1)}]
    everywhere = [each for path in sorted(state["root"].rglob("*.py")) for each in declared(path.as_uri())]
    return None if state["loading"] else [place for known, place in everywhere if known == name][-1:]


def publish(uri, version):
    """What is out of date comes first."""
    old = [{"range": span(0, 0, 1), "message": "old"}]
    send(
        method="textDocument/publishDiagnostics",
        params={"uri": uri, "version": version - 1, "diagnostics": old},
    )
    lines = enumerate(documents[uri].splitlines())
    found = [{"range": span(n, 0, 3), "message": "bad word", "code": 7} for n, line in lines if "bad" in line]
    stamp = {} if "versionless" in modes else {"version": version}
    if "mute" not in modes:
        send(method="textDocument/publishDiagnostics", params={"uri": uri, "diagnostics": found, **stamp})


def answer(method, parameters):
    document = (parameters or {}).get("textDocument", {})
    uri = document.get("uri")
    if "floods" in modes:
        sys.stderr.write("chatter\n" * 50_000)
    if ("empty" in modes and method != "initialize") or (uri and "excluded" in uri):
        return None
    match method:
        case "initialize":
            state["root"] = Path(unquote(parameters["rootUri"][7:]))
            offered = {"definitionProvider": True, "documentSymbolProvider": True}
            offered["callHierarchyProvider"] = "hierarchy" in modes
            offered["hoverProvider"] = "hovers" in modes
            return {"capabilities": offered, "serverInfo": {"name": "fake", "version": "1.2"}}
        case "initialized":
            if modes & {"loading", "stuck"}:
                load(600 if "stuck" in modes else 0.7)
            if "applies" in modes:
                changes = {(state["root"] / "app.py").as_uri(): [{"range": span(0, 0, 4), "newText": "gone"}]}
                send(id="edit", method="workspace/applyEdit", params={"edit": {"changes": changes}})
            if "garbles" in modes:
                os.write(1, b"Content-Length: 5\r\n\r\n{nope")
            if "huge" in modes:
                os.write(1, b"Content-Length: 99999999999\r\n\r\n")
        case "textDocument/didOpen" | "textDocument/didChange":
            documents[uri] = parameters.get("contentChanges", [document])[0]["text"]
            publish(uri, document["version"])
        case "textDocument/didClose":
            del documents[uri]
            send(method="textDocument/publishDiagnostics", params={"uri": uri, "diagnostics": []})
        case "textDocument/documentSymbol":
            return [{"name": name, "kind": 12, "location": place} for name, place in declared(uri)]
        case "textDocument/definition":
            return definition(parameters)
        case "textDocument/hover":
            return {"contents": "Its documentation."}
        case "exit":
            sys.exit()
    return None


with log.open("a", buffering=1) as file:
    print(json.dumps({"method": "started", "pid": os.getpid(), "folder": os.getcwd()}), file=file)
    if "broken" in modes:
        sys.exit("error: the component is not installed")
    while header := sys.stdin.buffer.readline():
        sys.stdin.buffer.readline()
        message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
        print(json.dumps(message), file=file)
        result = answer(message.get("method"), message.get("params"))
        if "id" in message and "method" in message:
            if "modified" in modes and state["definitions"] == 1:
                send(id=message["id"], error={"code": -32801, "message": "content modified"})
            else:
                send(id=message["id"], result=result)
