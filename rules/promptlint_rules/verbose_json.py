from collections.abc import Iterator

from promptlint.model import Change, Compact, Count, Finding, JsonDump, Request, Tool, Withheld
from promptlint.rule import Context, Example, Rule
from promptlint_rules._shared import WORTHWHILE_SAVING, grade

EXPLANATION = """
A model reads compact JSON as well as indented JSON, and indentation can double its tokens. `json.dumps` also writes
each letter outside ASCII as `\\uXXXX`, which makes Cyrillic or Chinese text several times dearer. A tool's result stays
in the history, so it is paid for again on every later turn.

The rule follows messages and tools' results back to `json.dumps` and Pydantic's `model_dump_json`, through decorated
tools, dispatchers and helpers. JSON that only goes to a log or a file is left alone. Escapes are reported only where
the data is seen to hold such words.

It is a warning when the part of the data that is known wastes 50 tokens, and otherwise a hint. The unsafe fix leaves
the words as they are. It is withheld where the same text is also printed or saved.
"""


def check(context: Context) -> Iterator[Finding]:
    inventory = context.inventory
    items: list[Tool | Request] = [*inventory.tools, *inventory.requests]
    owners = {item.span: item for item in items}
    for dump in inventory.json_dumps:
        nearby = (request for request in inventory.requests if request.span.path == dump.span.path)
        yield _finding(dump, (dump.owner and owners.get(dump.owner)) or next(nearby, None), context)


def _finding(dump: JsonDump, owner: Tool | Request | None, context: Context) -> Finding:
    scale = context.scale
    target = scale.target(owner) if owner else scale.target_for()
    written = scale.text(dump.written, target) if dump.written else Count()
    saving = max(written.tokens - scale.text(dump.compact, target).tokens, 0) if dump.written else 0
    wasted = written.part(saving).or_more(dump.is_partial)
    # A result is paid for in full once, whatever becomes of it later.
    cost = scale.cost(saving, owner) if owner and not dump.is_result else scale.cost_on(target, saving)
    faults = {"is indented": dump.is_indented, "has its non-ASCII text escaped": dump.is_escaped}
    cures = {"drop `indent`": dump.is_indented, "pass `ensure_ascii=False`": dump.is_escaped}
    message = f"JSON {'that a tool returns' if dump.is_result else 'in a prompt'} {_listed(faults)}"
    change = Change(title="Write the JSON compactly", safe=False, action=Compact(dump), saving=saving)
    return Finding(
        severity=grade(wasted, context.limits["worthwhile-saving"] - 1),
        message=f"{message}, which adds {wasted} tokens" if saving else message,
        span=dump.span,
        subject=dump.name,
        count=wasted if saving else Count(),
        saving=saving,
        saving_usd=cost.per_1000_requests if cost and saving else None,
        cost=cost if saving else None,
        notes=("a result is sent again on every later turn",) if dump.is_result else (),
        help=_listed(cures),
        changes=() if dump.is_printed else (change,),
        withheld=(Withheld.of(change, "the program also prints the result"),) if dump.is_printed else (),
    )


def _listed(phrases: dict[str, bool]) -> str:
    return " and ".join(phrase for phrase, applies in phrases.items() if applies)


def examples() -> Iterator[Example]:
    def server(*lines: str) -> dict[str, str]:
        body = "\n    ".join(lines)
        source = f'''\
import json

from mcp.server.fastmcp import FastMCP
from shop import open_orders

mcp = FastMCP("shop")


@mcp.tool()
def list_orders() -> str:
    """List the open orders."""
    {body}
'''
        return {"server.py": source}

    compact = 'return json.dumps(open_orders(), separators=(",", ":"))'
    yield Example(
        title="A tool indents its result", files=server("return json.dumps(open_orders(), indent=2)"), flagged=True
    )
    yield Example(
        title="A tool returns escaped Cyrillic",
        files=server('return json.dumps({"note": "Заказов сегодня нет"})'),
        flagged=True,
    )
    yield Example(
        title="Only the log gets indented JSON",
        files=server("print(json.dumps(open_orders(), indent=2))", compact),
        flagged=False,
    )


RULE = Rule(
    name="verbose-json",
    summary="JSON that the model reads is indented, or has its non-ASCII text escaped",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_SAVING,
    examples=examples,
    is_about_size=False,
)
