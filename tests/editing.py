"""A small editor that talks to the real `promptlint-lsp` process. It shares no code with the server."""

import json
import queue
import re
import subprocess
import sysconfig
import threading
import time
from itertools import count
from pathlib import Path
from urllib.parse import unquote, urlparse

SERVER = str(Path(sysconfig.get_path("scripts"), "promptlint-lsp"))
# A first check takes seconds of CPU, and a busy machine may give it a small share.
PATIENCE_SECONDS = 300
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}

FULL_ABILITIES = {
    "workspace": {
        "workspaceFolders": True,
        "workspaceEdit": {"documentChanges": True},
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "inlayHint": {"refreshSupport": True},
        "codeLens": {"refreshSupport": True},
    },
    "textDocument": {
        "codeAction": {"dataSupport": True, "disabledSupport": True, "resolveSupport": {"properties": ["edit"]}}
    },
}


class Refused(Exception):
    """The server answered with an error."""


def uri_of(path) -> str:
    return Path(path).absolute().as_uri()


class Client:
    def __init__(self, folders, *, encoding="utf-16", abilities=FULL_ABILITIES, options=None):
        self.encoding = encoding
        self.texts: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self.published: dict[str, dict] = {}
        self.totals: dict[str, str] = {}
        self.received: list[dict] = []
        self.process = subprocess.Popen([SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._inbox = queue.Queue()
        self._answers = {}
        self._ids = count(1)
        threading.Thread(target=self._read, daemon=True).start()
        self.capabilities = self.request(
            "initialize",
            processId=None,
            rootUri=None,
            workspaceFolders=[{"uri": uri_of(folder), "name": "folder"} for folder in folders],
            capabilities={**abilities, "general": {"positionEncodings": [encoding]}},
            initializationOptions=options,
        )["capabilities"]
        self.notify("initialized")

    def stop(self):
        if self.process.poll() is None:
            self.request("shutdown")
            self.notify("exit")
        self.process.stdin.close()
        self.process.wait(PATIENCE_SECONDS)

    def notify(self, method, **params):
        self._send(method=method, **({"params": params} if method != "exit" else {}))

    def ask(self, method, **params) -> int:
        number = next(self._ids)
        self._send(id=number, method=method, **({"params": params} if params else {}))
        return number

    def request(self, method, **params):
        number = self.ask(method, **params)
        self.until(lambda: number in self._answers)
        answer = self._answers.pop(number)
        if "error" in answer:
            raise Refused(answer["error"])
        return answer["result"]

    def until(self, condition):
        """Takes in messages until the condition holds, and returns its value."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            self._take(self._inbox.get(timeout=max(0, deadline - time.monotonic())))
        return value

    def eventually(self, condition):
        """For a condition that makes requests of its own."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return value

    def sent(self, method) -> list:
        return [message.get("params") for message in self.received if message["method"] == method]

    def open(self, path, text=None, *, wait=True):
        uri = uri_of(path)
        self.texts[uri] = Path(path).read_bytes().decode() if text is None else text
        self.versions[uri] = 1
        self.published.pop(uri, None)
        self.totals.pop(uri, None)
        document = {"uri": uri, "languageId": "", "version": 1, "text": self.texts[uri]}
        self.notify("textDocument/didOpen", textDocument=document)
        if wait:
            self.until(lambda: uri in self.totals)

    def close(self, path):
        self.notify("textDocument/didClose", textDocument={"uri": uri_of(path)})
        del self.texts[uri_of(path)]

    def text(self, path) -> str:
        return self.texts[uri_of(path)]

    def change(self, path, text):
        uri = uri_of(path)
        self.texts[uri] = text
        self.versions[uri] += 1
        document = {"uri": uri, "version": self.versions[uri]}
        self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])

    def changed_on_disk(self, path):
        self.notify("workspace/didChangeWatchedFiles", changes=[{"uri": uri_of(path), "type": 2}])

    def diagnostics(self, path) -> list[dict]:
        """Those of the file's current version."""
        uri = uri_of(path)
        self.until(lambda: self.published.get(uri, {}).get("version") == self.versions[uri])
        return self.published[uri]["diagnostics"]

    def rules(self, path) -> list[str]:
        return [each["code"] for each in self.diagnostics(path) if not each.get("tags")]

    def faded(self, path) -> list[str]:
        return [self.covered(path, mark["range"]) for mark in self.diagnostics(path) if mark.get("tags") == [1]]

    def labels(self, path) -> list[str]:
        return [hint["label"] for hint in self.hints(path)]

    def hints(self, path) -> list[dict]:
        return self.request("textDocument/inlayHint", textDocument={"uri": uri_of(path)}, range=self._whole(path))

    def lenses(self, path) -> list[str]:
        lenses = self.request("textDocument/codeLens", textDocument={"uri": uri_of(path)})
        return [lens["command"]["title"] for lens in lenses]

    def hover(self, path, word) -> str | None:
        document = {"uri": uri_of(path)}
        hover = self.request("textDocument/hover", textDocument=document, position=self.position(path, word))
        return hover and hover["contents"]["value"]

    def actions(self, path, word=None, only=None) -> list[dict]:
        area = dict.fromkeys(("start", "end"), self.position(path, word)) if word else self._whole(path)
        context = {"diagnostics": [], **({"only": only} if only else {})}
        return self.request("textDocument/codeAction", textDocument={"uri": uri_of(path)}, range=area, context=context)

    def apply(self, action):
        """Edits open files in their buffers, and others on disk."""
        edit = action.get("edit") or self.request("codeAction/resolve", **action)["edit"]
        changes = edit.get("changes", {})
        for change in edit.get("documentChanges", ()):
            uri = change["textDocument"]["uri"]
            assert change["textDocument"].get("version") == self.versions.get(uri)
            changes[uri] = change["edits"]
        for uri, edits in changes.items():
            path = Path(unquote(urlparse(uri).path))
            text = self.edited(self.texts.get(uri) or path.read_bytes().decode(), edits)
            if uri in self.texts:
                self.change(path, text)
            else:
                path.write_bytes(text.encode())
                self.changed_on_disk(path)

    def edited(self, before, edits) -> str:
        text = before
        for edit in reversed(edits):
            start, end = (self._offset(before, edit["range"][side]) for side in ("start", "end"))
            text = text[:start] + edit["newText"] + text[end:]
        return text

    def position(self, path, word) -> dict:
        """Where the word first occurs."""
        text = self.text(path)
        lines = re.split(r"\r\n|\r|\n", text[: text.index(word)])
        codec, width = CODECS[self.encoding]
        return {"line": len(lines) - 1, "character": len(lines[-1].encode(codec)) // width}

    def covered(self, path, area) -> str:
        text = self.text(path)
        return text[self._offset(text, area["start"]) : self._offset(text, area["end"])]

    def _offset(self, text, position) -> int:
        start = [0, *(ending.end() for ending in re.finditer(r"\r\n|\r|\n", text))][position["line"]]
        codec, width = CODECS[self.encoding]
        return start + len(text[start:].encode(codec)[: position["character"] * width].decode(codec))

    def _whole(self, path) -> dict:
        return {"start": {"line": 0, "character": 0}, "end": {"line": self.text(path).count("\n") + 1, "character": 0}}

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _read(self):
        with self.process.stdout as stream:
            while header := stream.readline():
                while stream.readline().strip():
                    pass
                self._inbox.put(json.loads(stream.read(int(header.partition(b":")[2]))))

    def _take(self, message):
        if "method" not in message:
            self._answers[message["id"]] = message
            return
        self.received.append(message)
        if "id" in message:
            self._send(id=message["id"], result=None)
        elif message["method"] == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        elif message["method"] == "promptlint/total":
            self.totals[message["params"]["uri"]] = message["params"]["total"]
