"""Runs the trims for the rules that offer them, and remembers the results."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.fix.parts import marked_schema, redefined
from promptlint.model import Change, Count, Finding, Json, Prompt, Request, Span, Tool
from promptlint.model.fix import HOLE, Redefine, Reword, marked
from promptlint.rule import Context
from promptlint.text.wording import plural
from promptlint.trim.definition import ToolDefinition, TrimOptions
from promptlint_rules._shared import grade_saving, remembered


class Trimmed(Struct, frozen=True):
    safe: bool
    description: str
    schema: dict[str, Json]
    labels: list[str]
    saving: int


def trim_tool(context: Context, tool: Tool, group: str) -> list[Trimmed]:
    """What a group in `promptlint.trim.pipeline` makes of the tool: safely, then with the trims to review as well."""
    scale, target = context.scale, context.scale.target(tool)
    draft, audience = ToolDefinition(tool.name, marked(tool.description), marked_schema(tool)), _audience(tool, scale)

    def weigh(each: ToolDefinition) -> int:
        return scale.tool(redefined(tool, each.description, each.schema), target).tokens

    def compute() -> list[Trimmed]:
        from promptlint.trim import pipeline

        # Where every keyword is billed, each trim need not be weighed by itself.
        judge = weigh if group == "SCHEMA" and not target.provider.schemas.billed_as_written else None
        results: list[Trimmed] = []
        current, labels, best = draft, list[str](), 0
        for is_safe in (True, False):
            current, more = pipeline.trimmed(
                current, getattr(pipeline, group), audience, unsafe=not is_safe, weigh=judge
            )
            labels = list(dict.fromkeys([*labels, *more]))
            if more and (saving := weigh(draft) - weigh(current)) > best:
                results.append(Trimmed(is_safe, current.description, current.schema, labels, saving))
                best = saving
        return results

    return remembered(
        context, "trims", list[Trimmed], (group, draft, audience, target.provider, target.facts, target.api), compute
    )


def as_change(tool: Tool, trimmed: Trimmed, verb: str) -> Change:
    action = Redefine(tool, trimmed.description, trimmed.schema)
    return Change(title=f"{verb} {', '.join(trimmed.labels)}", safe=trimmed.safe, action=action, saving=trimmed.saving)


def redundancy(context: Context, tool: Tool, results: list[Trimmed], noun: str) -> Finding:
    """Only what can go without loss counts towards a warning."""
    scale, first = context.scale, results[0]
    count = scale.tool(tool)
    saving = count - (count - Count(first.saving))
    verdict = "that add nothing" if first.safe else "that it can probably do without"
    changes = [as_change(tool, each, "Trim") for each in results]
    # The note lists what the first fix trims, so the titles need only say what the second adds.
    further = [label for label in results[-1].labels if label not in first.labels]
    titles = (f"Trim the {noun}", f"Also trim {', '.join(further) or 'what is left of that'}")
    return Finding(
        severity=grade_saving(context, saving, tool) if first.safe else "hint",
        message=f"`{tool.name}` has {plural(first.saving, 'token')} of {noun} {verdict}",
        span=tool.name_span or tool.span,
        owner=tool.span,
        subject=tool.name,
        count=count,
        saving=first.saving,
        cost=scale.cost(first.saving, tool),
        notes=(", ".join(first.labels),),
        changes=tuple(replace(change, title=title) for change, title in zip(changes, titles, strict=False)),
    )


def trim_prompt(
    context: Context, prompt: Prompt, trim: Callable[[str], str], title: str, *, whole: bool = False, least: int = 1
) -> Change | None:
    action = Reword(prompt, "", whole and prompt.whole is not None)
    old, target = marked(action.old), context.scale.target(prompt)

    def compute() -> str:
        from promptlint.trim.prose import keeps_essentials

        new = trim(old)
        return new if new != old and keeps_essentials(old, new) else ""

    new = remembered(context, "prompt-trims", str, (title, trim.__name__, old), compute)
    # Counting is slow, and no trim saves more tokens than characters.
    if not new.strip() or len(old) - len(new) < least:
        return None
    saving = context.scale.text(action.old, target).tokens - context.scale.text(new.replace(HOLE, ""), target).tokens
    return (
        Change(title=title, safe=False, action=Reword(prompt, new, action.whole), saving=saving)
        if saving >= least
        else None
    )


def wasteful_prompt(context: Context, prompt: Prompt, change: Change, waste: str, *notes: str) -> Finding:
    count = context.scale.prompt(prompt)
    return Finding(
        severity=grade_saving(context, count - (count - Count(change.saving)), prompt),
        message=f"`{prompt.name}` spends {plural(change.saving, 'token')} on {waste}",
        span=prompt.span,
        subject=prompt.name,
        count=count,
        saving=change.saving,
        cost=context.scale.cost(change.saving, prompt),
        notes=notes,
        changes=(change,),
    )


def is_own_format(tool: Tool) -> bool:
    """Its parameters are written in some format that only becomes a schema later, in a way that we guess at."""
    return tool.framework == "smolagents" or (tool.estimated and tool.framework in (None, "home-made"))


def _audience(tool: Tool, scale: Scale) -> TrimOptions:
    requests = scale.requests_of(tool)
    providers: set[str | None] = set()
    senders: Sequence[Request | Tool] = requests or (tool,)
    for item in senders:
        target = scale.target(item)
        providers.add(target.provider.name if target.provider_known else None)
    is_chat = bool(requests) and all(request.api in ("openai-chat", "litellm") for request in requests)
    may_be_responses = any(each.api == "openai-responses" for each in requests) or (
        tool.provider == "openai" and not is_chat
    )
    documented = {piece.span for piece in tool.docstring.pieces} if tool.docstring else set[Span]()
    is_documented = any(piece.span in documented for text in tool.texts.values() for piece in text.pieces)
    return TrimOptions(
        provider="gemini"
        if "gemini" in (*providers, tool.provider)
        else providers.pop()
        if len(providers) == 1
        else None,
        strict=may_be_responses if tool.strict is None else tool.strict,
        partial=tool.partial or is_own_format(tool),
        needs_descriptions=is_documented or is_own_format(tool),
        is_docstring=any(piece.span in documented for piece in tool.description.pieces),
        documents_parameters=is_documented,
    )
