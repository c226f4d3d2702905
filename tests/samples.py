"""Sources that several test files share."""

import json
import re
from pathlib import Path

from promptlint_rules._samples import call, listed, prose, tool

__all__ = ["call", "listed", "prose", "tool"]

CHECKOUT = Path(__file__).parent.parent
LONG = f"You are a support agent.\n{prose(40)}\n"
BLOATED = f'SYSTEM_PROMPT = """{LONG}"""\n'
LEAN = 'SYSTEM_PROMPT = "You are a support agent. Answer briefly."\n'


def yaml_prompt(header="|", key="system_prompt", margin=0):
    pad = " " * margin
    return f"{pad}{key}: {header}\n{pad}  You are a support agent.\n{prose(40, margin + 2)}\n"


def agent_with(tools, arguments="", after="handle(reply)"):
    return call(f"tools=TOOLS{arguments}", f"TOOLS = {listed(tools)}", after)


def json_prompt():
    return json.dumps({"system_prompt": LONG}, indent=2)


def notebook(*sources, as_lists=True, indent=1, ensure_ascii=False, ending="\n", mark="") -> bytes:
    """A heading and then these code cells, by default as Jupyter saves them."""
    output = {"name": "stdout", "output_type": "stream", "text": ["Café\n"]}
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["# Orders"]}]
    for source in sources:
        written = re.findall(r".*\n|.+", source) if as_lists else source
        cells.append(
            {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": [output], "source": written}
        )
    book = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return (mark + json.dumps(book, indent=indent, ensure_ascii=ensure_ascii) + "\n").replace("\n", ending).encode()
