"""Generates the inputs that commands.py times. Each function fills a folder, given a size and a file's suffix."""

import io
import json
import random
import sys
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

CHECKOUT = Path(__file__).resolve().parent.parent
sys.path.append(str(CHECKOUT / "tests"))

import logs  # noqa: E402

WORDS = [word for word in (CHECKOUT / "docs/fixes.md").read_text().split() if word.isalpha()]
MODEL = "claude-sonnet-4-6"
PYTHON_HEAD = "import anthropic\n\nclient = anthropic.Anthropic()\n"
TYPESCRIPT_HEAD = 'import Anthropic from "@anthropic-ai/sdk";\n\nconst client = new Anthropic();\n'


def prose(words: int, seed: object) -> str:
    chosen = random.Random(repr(seed)).choices(WORDS, k=words)
    return " ".join(word + ".\n" * (index % 15 == 14) for index, word in enumerate(chosen))


def field(name: str, seed: object) -> dict[str, Any]:
    return {"title": name.title(), "type": "string", "description": prose(10, (name, seed))}


def tool(number: int, **more: object) -> dict[str, Any]:
    properties = {name: field(name, number) for name in ("owner", "project", "branch", "folder", "label")}
    return {
        "name": f"tool_{number}",
        "description": prose(40, number),
        "input_schema": {"type": "object", "properties": properties | more},
    }


def instructions(words: int, seed: object = 0) -> str:
    return f"You are a helper.\n{prose(words, seed)}"


def python_call(number: int, arguments: str) -> str:
    call = f'client.messages.create(model="{MODEL}", max_tokens=100, {arguments}, messages=history)'
    return f"\n\ndef ask_{number}(history):\n    return {call}\n"


def typescript_call(number: int, arguments: str) -> str:
    call = f'client.messages.create({{ model: "{MODEL}", max_tokens: 100, {arguments}, messages: history }})'
    return f"\nexport function ask{number}(history) {{\n  return {call};\n}}\n"


def program(suffix: str, constants: dict[str, str], calls: list[tuple[str, str]]) -> str:
    """Each call passes one of the constants as an argument."""
    if suffix == "ts":
        written = [f"\nconst {name} = {value};\n" for name, value in constants.items()]
        sent = [typescript_call(number, f"{key}: {name}") for number, (key, name) in enumerate(calls)]
        return "".join([TYPESCRIPT_HEAD, *written, *sent])
    written = [f"\n{name} = {value}\n" for name, value in constants.items()]
    sent = [python_call(number, f"{key}={name}") for number, (key, name) in enumerate(calls)]
    code = "".join([PYTHON_HEAD, *written, *sent])
    if suffix == "py":
        return code
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": code.splitlines(keepends=True)}]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)


def literal(text: str, suffix: str) -> str:
    return f"`{text}`" if suffix == "ts" else f'"""{text}"""'


def data(suffix: str, value: object) -> str:
    if suffix == "json":
        return json.dumps(value, indent=2)
    stream = io.StringIO()
    YAML().dump(value, stream)
    return stream.getvalue()


def write_agent(folder: Path, suffix: str, text: str) -> None:
    (folder / f"agent.{suffix}").write_text(text)
    if suffix == "ts":
        # Without the SDK's version, TypeScript would get fewer fixes than Python.
        (folder / "package.json").write_text(json.dumps({"dependencies": {"@anthropic-ai/sdk": "^1.0.0"}}))


def tools(folder: Path, count: int, suffix: str) -> None:
    listed = [tool(number) for number in range(count)]
    if suffix in ("json", "yaml"):
        text = data(suffix, {"model": MODEL, "tools": listed})
    else:
        text = program(suffix, {"TOOLS": json.dumps(listed, indent=4)}, [("tools", "TOOLS")])
    write_agent(folder, suffix, text)


def tools_that_share_a_field(folder: Path, count: int, suffix: str) -> None:
    shared = field("account", 0)
    if suffix == "yaml":
        text = data(suffix, {"model": MODEL, "tools": [tool(number, account=shared) for number in range(count)]})
    else:
        listed = json.dumps([tool(number, account="ACCOUNT") for number in range(count)], indent=4)
        constants = {"ACCOUNT": json.dumps(shared), "TOOLS": listed.replace('"ACCOUNT"', "ACCOUNT")}
        text = program(suffix, constants, [("tools", "TOOLS")])
    write_agent(folder, suffix, text)


def prompt(folder: Path, words: int, suffix: str) -> None:
    if suffix in ("json", "yaml"):
        text = data(suffix, {"model": MODEL, "system": instructions(words), "messages": []})
    else:
        text = program(suffix, {"TEXT": literal(instructions(words), suffix)}, [("system", "TEXT")])
    write_agent(folder, suffix, text)


def requests(folder: Path, count: int, suffix: str) -> None:
    """All in one file, each with a prompt that is long enough to cache."""
    constants = {f"TEXT_{number}": literal(instructions(1200, number), suffix) for number in range(count)}
    write_agent(folder, suffix, program(suffix, constants, [("system", name) for name in constants]))


def project(folder: Path, files: int, suffix: str) -> None:
    """One file in ten is an agent; the others are ordinary code."""
    step = "export function step{0}(value) {{\n  return value + {0};\n}}\n\n"
    plain = "".join(
        map((step if suffix == "ts" else "def step_{0}(value):\n    return value + {0}\n\n\n").format, range(100))
    )
    (folder / "pyproject.toml").write_text("")
    for number in range(files):
        agent = program(suffix, {"TEXT": literal(instructions(1200, number), suffix)}, [("system", "TEXT")])
        (folder / f"module_{number}.{suffix}").write_text(plain if number % 10 else agent)


def log(folder: Path, count: int, suffix: str) -> None:
    turns = (logs.turn(n, at=n, session=f"s{n // 100}", read=n % 100 * 500, output=90) for n in range(count))
    with open(folder / f"log.{suffix}", "w") as stream:
        stream.writelines(json.dumps(turn) + "\n" for turn in turns)
