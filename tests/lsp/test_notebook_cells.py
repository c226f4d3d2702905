"""Notebooks, synchronised cell by cell as VS Code does."""

from editing import uri_of
from samples import CHECKOUT, notebook

AGENT, TRIMMED = (
    (CHECKOUT / "tests/editors" / name).read_text(encoding="utf-8").rstrip().split("\n\n")
    for name in ("agent.py", "trimmed.py")
)
MARKUP, CODE = 1, 2


def cell_uri(name):
    return f"vscode-notebook-cell:/agent.ipynb#{name}"


def cell(name, text, kind=CODE):
    language = "python" if kind == CODE else "markdown"
    item = {"uri": cell_uri(name), "languageId": language, "version": 1, "text": text}
    return {"kind": kind, "document": cell_uri(name)}, item


def opened(scratch, start):
    scratch.write({"agent.ipynb": notebook()})
    client = start()
    made = [cell("title", "# Orders", MARKUP), cell("setup", "%pip install anthropic")]
    made += map(cell, ("imports", "prompt", "tool", "call"), [*AGENT[:3], "\n".join(AGENT[3:]).strip()])
    cells, items = zip(*made, strict=True)
    book = {"uri": uri_of("agent.ipynb"), "notebookType": "jupyter-notebook", "version": 1, "cells": cells}
    client.notify("notebookDocument/didOpen", notebookDocument=book, cellTextDocuments=items)
    client.until(lambda: uri_of("agent.ipynb") in client.totals)
    return client


def change(client, **cells):
    book = {"uri": uri_of("agent.ipynb"), "version": 2}
    client.notify("notebookDocument/didChange", notebookDocument=book, change={"cells": cells})


def area(line, character, end_line=None):
    return {"start": {"line": line, "character": character}, "end": {"line": end_line or line, "character": character}}


def ask(client, method, name, **params):
    return client.request(f"textDocument/{method}", textDocument={"uri": cell_uri(name)}, **params)


def warnings(client, name):
    marks = client.published[cell_uri(name)]["diagnostics"]
    return [(mark["code"], mark["range"]["start"]["line"]) for mark in marks if mark["severity"] == 2]


def test_marks_are_in_their_cells_and_follow_changes(scratch, start):
    client = opened(scratch, start)
    assert (warnings(client, "tool"), warnings(client, "setup")) == ([("redundant-schema", 1)], [])
    (hint,) = ask(client, "inlayHint", "prompt", range=area(0, 0, 50))
    assert hint["position"] == {"line": 0, "character": len("SYSTEM_PROMPT = ")}
    assert [lens["range"]["start"]["line"] for lens in ask(client, "codeLens", "call")] == [1]
    assert ask(client, "codeLens", "tool") == []

    new, item = cell("notes", "Notes.", MARKUP)
    change(client, structure={"array": {"start": 0, "deleteCount": 0, "cells": [new]}, "didOpen": [item]})
    typed = {"document": {"uri": cell_uri("tool"), "version": 2}, "changes": [{"range": area(0, 0), "text": "# 🙂\n"}]}
    change(client, textContent=[typed])
    client.until(lambda: warnings(client, "tool") == [("redundant-schema", 2)])
    position = {"line": 2, "character": 15}
    client.eventually(
        lambda: "| cell 6&#58;10 |" in ask(client, "hover", "tool", position=position)["contents"]["value"]
    )

    change(client, structure={"array": {"start": 5, "deleteCount": 1}, "didClose": [{"uri": cell_uri("tool")}]})
    client.until(lambda: warnings(client, "tool") == [])
    assert client.sent("window/showMessage") == []


def test_a_quick_fix_edits_its_cell(scratch, start):
    client = opened(scratch, start)
    trim, _ = ask(client, "codeAction", "tool", range=area(1, 15), context={"diagnostics": []})
    (edit,) = client.request("codeAction/resolve", **trim)["edit"]["documentChanges"]
    assert edit["textDocument"] == {"uri": cell_uri("tool"), "version": 1}
    assert client.edited(AGENT[2], edit["edits"]) == TRIMMED[2]
