from collections.abc import Iterator

from promptlint.model import Change, Count, Finding, Tool
from promptlint.rule import Context, Example, Rule, shorten
from promptlint_rules import verbose_parameter_description
from promptlint_rules._shared import WORTHWHILE_SAVING, grade, is_ours_to_trim

EXPLANATION = """
A sentence that is pasted into every tool is paid for once for each of them, and so is the description of a parameter
that they all take. Say it once, in the system prompt or the server's instructions, or shorten it once and save as
many times.

The rule looks for text in three or more tools that are sent together, and gives one finding for the list. The unsafe
fix leaves a repeated sentence in the first tool only, unless it is a warning, a restriction or a notice about untrusted
content, or stands beside one. It is a warning when the copies come to 500 tokens, and silent under 50.
"""

FEWEST_TOOLS = 3
# In tokens. Each tool needs some words on its own parameters.
SHORT_PARAMETER = 25


def check(context: Context) -> Iterator[Finding]:
    reported: set[object] = set()
    for request in sorted(context.inventory.requests, key=lambda request: -len(request.tools)):
        tools = [tool for tool in request.tools if not tool.deferred and tool.key not in reported]
        if len(tools) >= FEWEST_TOOLS and (finding := _repeats_among(context, tools)):
            reported.update(tool.key for tool in tools)
            yield finding


def _repeats_among(context: Context, tools: list[Tool]) -> Finding | None:
    scale, target = context.scale, context.scale.target(tools[0])
    sentences: dict[str, list[Tool]] = {}
    parameters: dict[str, list[Tool]] = {}
    for tool in tools:
        for sentence in context.trims.sentences(tool):
            sentences.setdefault(sentence, []).append(tool)
        for words in dict.fromkeys(text.literal for text in tool.texts.values()):
            parameters.setdefault(words, []).append(tool)
    sentences = {text: users for text, users in sentences.items() if len(users) >= FEWEST_TOOLS}
    # A sentence can be said once. A parameter's description can only be shortened, and the excess has its own rule.
    longest = verbose_parameter_description.longest_allowed(context)
    copies = [(scale.text(text, target).tokens * (len(users) - 1), text, users) for text, users in sentences.items()]
    copies += [
        ((min(scale.text(text, target).tokens, longest) - SHORT_PARAMETER) * len(users), text, users)
        for text, users in parameters.items()
        if len(users) >= FEWEST_TOOLS
    ]
    copies = sorted((copy for copy in copies if copy[0] > 0), key=lambda copy: -copy[0])
    saving = sum(tokens for tokens, _, _ in copies)
    if not copies or saving < context.limits["worthwhile-saving"]:
        return None
    first = copies[0][2][0]
    whole = sum((scale.tool(tool, target) for tool in tools), Count())
    count = whole.part(saving)
    return context.finding(
        first,
        grade(count, context.limits["repeated-tool-text"], sure=is_ours_to_trim(first) and not scale.is_cached(first)),
        f"{saving:,} tokens go to text that is repeated across the tools sent with `{first.name}`",
        count=count,
        saving=saving,
        cost=scale.cost(saving, first),
        notes=tuple(f"in {len(users)} tools: {shorten(' '.join(text.split()), 80)}" for _, text, users in copies[:3]),
        help="say it once, in the system prompt or the server's instructions, or shorten it",
        changes=tuple(change for tool in tools if sentences and (change := _without_copies(context, tool, sentences))),
    )


def _without_copies(context: Context, tool: Tool, sentences: dict[str, list[Tool]]) -> Change | None:
    copied = [
        text
        for text, (first, *others) in sentences.items()
        if any(user is tool for user in others) and not _is_written_once(text, first, tool)
    ]
    return context.trims.without_sentences(tool, copied, "Leave each repeated sentence in the first tool only")


def _is_written_once(sentence: str, first: Tool, other: Tool) -> bool:
    """Both have it from one constant, so the first would lose it too."""
    places = {piece.span for piece in first.description.pieces}
    shared = "".join(piece.text for piece in other.description.pieces if piece.span in places)
    return sentence in " ".join(shared.split())


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, listed, tool

    def agent(ending: str, number: int) -> dict[str, str]:
        tools = [tool(f"find_{what}", f"Find one {what}. {ending}") for what in ("order", "parcel", "claim", "store")]
        return {"agent.py": call("tools=TOOLS", f"TOOLS = {listed(tools[:number])}", "handle(reply)")}

    long = (
        "Results come from the nightly copy of the warehouse database, and so can lag behind the shop by up to a day."
    )
    yield Example(title="One long sentence in four tools", files=agent(long, 4), flagged=True)
    yield Example(title="The same in two tools", files=agent(long, 2), flagged=False)
    yield Example(title="A short sentence in four tools", files=agent("Read-only.", 4), flagged=False)


RULE = Rule(
    name="repeated-tool-text",
    summary="Several tools carry the same text",
    explanation=EXPLANATION,
    check=check,
    limits={"repeated-tool-text": 500, **WORTHWHILE_SAVING},
    examples=examples,
)
