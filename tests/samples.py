"""Sources that several test files share."""

import json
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
