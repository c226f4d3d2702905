import re
from collections.abc import Iterator

from msgspec.structs import replace

from promptlint.model import HOLE, Change, Cut, Finding, Overlap, Request, Span, Stretch, Text, Withheld, marked
from promptlint.rule import Context, Example, Rule, plural
from promptlint_rules._movable import with_spacing
from promptlint_rules._restated import Restated, restated_in, with_lead_in
from promptlint_rules._shared import WORTHWHILE_SAVING, grade

EXPLANATION = """
The provider shows the model each tool's name, description and parameters, and the schema of the answer. A prompt that
lists them again pays for them twice on every request, and the two copies drift apart.

The rule fires on the JSON of the request's own tools or output schema, and on a list whose entries say nothing that the
tools' definitions do not. Advice on when or in which order to use a tool is no restating, and neither is a list of
tools that the request does not send.

It is a warning from 50 tokens. The unsafe fix cuts the copy with the words that announce it. It is withheld if those
words are an instruction, as in "Use only these tools:".
"""

# Less than this is a reminder, and no copy.
LEAST_TOKENS = 20
TITLE = "Drop the copy from the prompt"


def check(context: Context) -> Iterator[Finding]:
    by_place: dict[Span, Finding] = {}
    found = filter(None, (_finding(request, context) for request in context.inventory.requests))
    for finding in sorted(found, key=lambda finding: -finding.saving):
        if first := by_place.get(finding.span):
            # The prompt is shared, so the one edit has to be right for each of its requests.
            more = tuple(replace(change, saving=0) for change in finding.changes)
            by_place[finding.span] = replace(first, changes=first.changes + more)
        elif finding.saving >= LEAST_TOKENS:
            by_place[finding.span] = finding
    yield from by_place.values()


def _finding(request: Request, context: Context) -> Finding | None:
    tools = [tool for tool in request.tools if not tool.deferred and request.additions.sends_tools]
    schema = request.output_schema if request.output_schema and request.output_schema.sent_as != "text" else None
    if request.kind == "server" or not (tools or schema):
        return None
    texts = [*request.system, *(block for message in request.messages for block in message.blocks)]
    found = [(text, restated) for text in texts for restated in restated_in(text, tools, schema)]
    found = [(text, restated) for text, restated in found if not _leaves_a_gap(text, restated)]
    if not found:
        return None
    copies = "\n".join(marked(text)[entry.start : entry.end] + entry.hidden for text, entry in found)
    count = context.scale.text(copies.replace(HOLE, ""), context.scale.target(request))
    restated_tools = sum(entry.tools for _, entry in found)
    what = [plural(restated_tools, "tool")] if restated_tools else []
    what += ["the output schema"] if any(not entry.tools for _, entry in found) else []
    stretches = [_stretch(text, entry) for text, entry in found]
    change = Change(title=TITLE, safe=False, action=Cut(request, tuple(filter(None, stretches))), saving=count.tokens)
    parts = [part for text, entry in found for part in Stretch(text, entry.start, entry.end).parts]
    spans = {part.span for part in parts}
    dumps = [dump for dump in context.inventory.json_dumps if dump.span in spans]
    finding = context.finding(
        request,
        grade(count, context.limits["worthwhile-saving"] - 1),
        f"the prompt restates {' and '.join(what)} that `{request.name}` already sends, in {count} tokens",
        span=parts[0].span,
        count=count,
        saving=count.tokens,
        help="drop the copy, and keep only what the definitions do not say",
        changes=(change,) if all(stretches) else (),
        overlap=Overlap(covers=tuple(("verbose-json", dump.span, dump.name) for dump in dumps)),
    )
    withheld = Withheld.of(change, "the words that introduce the copy would have to be reworded")
    return finding if all(stretches) else replace(finding, withheld=(withheld,))


def _leaves_a_gap(text: Text, restated: Restated) -> bool:
    """Whether it is one entry in a numbered list that goes on with more than a copy."""
    written = marked(text)
    number = re.match(r"\s*(\d+)[.)] ", written[restated.start : restated.end])
    following = number and re.match(rf"\s*{int(number[1]) + 1}[.)] ", written[restated.end :])
    return restated.tools == 1 and bool(following)


def _stretch(text: Text, restated: Restated) -> Stretch | None:
    found = with_lead_in(marked(text), restated)
    return Stretch(text, *with_spacing(marked(text), *found)) if found else None


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, listed, tool

    tools = [
        tool(f"find_{what}", f"Look up one {what} by its number, with its state, its dates and the people involved.")
        for what in ("order", "parcel", "invoice")
    ]

    def agent(system: str) -> dict[str, str]:
        constants = f"import json\n\nTOOLS = {listed(tools)}\nSYSTEM = {system}"
        return {"agent.py": call("system=SYSTEM, tools=TOOLS", constants, "handle(reply)")}

    entries = "\n".join(f"- {definition['name']}: {definition['description']}" for definition in tools)
    advice = '"You help customers. Call find_order before find_parcel, since a parcel needs its order."'
    yield Example(
        title="The tools are dumped into the prompt",
        files=agent('f"You help customers.\\n\\nTools:\\n{json.dumps(TOOLS)}"'),
        flagged=True,
    )
    yield Example(
        title="The prompt lists each tool's description",
        files=agent(f'"""You help customers. Your tools:\n{entries}"""'),
        flagged=True,
    )
    yield Example(title="The prompt says in which order to use them", files=agent(advice), flagged=False)


RULE = Rule(
    name="tools-in-prompt",
    summary="A prompt restates the tools or the output schema that its request already sends",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_SAVING,
    examples=examples,
    is_about_size=False,
)
