from collections.abc import Iterator
from functools import partial

from promptlint.model import Finding, Prompt, Scope, Text
from promptlint.rule import Context, Example, Rule, Scale, Target, heaviest
from promptlint_rules._shared import grade, parts_of, warning_size

EXPLANATION = """
A system prompt is sent again with every request, so each token in it is paid for on every turn of every
conversation. Prompts grow a paragraph at a time, and seldom lose one.

The finding names the heaviest sections. Cut what the model does right without being told, keep one example of each
kind, and move rarely needed material behind a tool. If all of it is needed, cache it.

A prompt composed of several parts is judged by their sum, at its heaviest part. It is a warning from one and a half
times the default limit, or past a limit that you set. It stays a hint if it is cached, or if only its wording suggests
that it is a system prompt. User-message templates are not judged.
"""

# Naming a part that is this much of the prompt tells the author nothing.
NEARLY_ALL = 0.98


def check(context: Context) -> Iterator[Finding]:
    scale, limit = context.scale, context.limits["prompt"]
    for prompt in context.inventory.prompts:
        if prompt.role != "system" or prompt.minor:
            continue
        text, target = prompt.whole or prompt.text, scale.target(prompt)
        count = scale.text(text, target)
        if count.tokens <= limit:
            continue
        notes = []
        if prompt.whole and (own := scale.prompt(prompt)).tokens < NEARLY_ALL * count.tokens:
            notes.append(f"composed of several parts, of which this is the heaviest ({own})")
        key = (text.literal, scale.counter(target).name, target.facts)
        sections = context.remember(
            "section-weights", list[tuple[str, int]], key, partial(_section_weights, text, target, scale)
        )
        if len(sections) > 1:
            notes.append(f"heaviest sections: {heaviest(sections)}")
        if prompt.evidence == "wording":
            notes.append("taken for a system prompt by its wording alone")
        when = " on every request" if _is_always_sent(prompt, scale) else ""
        is_sure = prompt.evidence != "wording" and not scale.is_cached(prompt)
        yield context.finding(
            prompt,
            grade(count, warning_size(context, "prompt"), sure=is_sure),
            f"`{prompt.name}` is {count} tokens{when} (limit {limit:,})",
            count=count,
            notes=tuple(notes),
            help=f"cut {count.tokens - limit:,} tokens, or move what is rarely needed behind a tool",
            scope=Scope(parts=parts_of(prompt)),
        )


def _section_weights(text: Text, target: Target, scale: Scale) -> list[tuple[str, int]]:
    return [(section.title, section.count.tokens) for section in scale.sections(text, target)]


def _is_always_sent(prompt: Prompt, scale: Scale) -> bool:
    own = {piece.span for piece in prompt.text.pieces}
    sent = (text for request in scale.requests_of(prompt) if request.kind != "server" for text in request.system)
    return any(piece.span in own for text in sent for piece in text.pieces)


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, prose

    long = f'PROMPT = """You are a support agent.\n{prose(40)}\n"""'
    yield Example(title="A long system prompt", files={"agent.py": call("system=PROMPT", long)}, flagged=True)
    yield Example(
        title="Two parts that are each under the limit, but over it together",
        files={"agent.py": call("system=A + B", f'A = """You are an agent.\n{prose(18)}"""\nB = """{prose(17)}"""')},
        flagged=True,
    )
    yield Example(
        title="A long prompt in YAML",
        files={"agent.yaml": f"system_prompt: |\n  You are a support agent.\n{prose(40, margin=2)}\n"},
        flagged=True,
    )
    yield Example(
        title="A prompt of about 150 tokens",
        files={"agent.py": call("system=PROMPT", f'PROMPT = """You are a support agent.\n{prose(7)}\n"""')},
        flagged=False,
    )
    yield Example(
        title="A long user message",
        files={"agent.py": f'messages = [{{"role": "user", "content": """Summarize this:\n{prose(40)}"""}}]\n'},
        flagged=False,
    )
    yield Example(
        title="A long string that is no prompt",
        files={"terms.py": f'SHIPPING_TERMS = """{prose(40)}"""\n'},
        flagged=False,
    )


RULE = Rule(
    name="oversized-prompt",
    summary="A system prompt is over 500 tokens",
    explanation=EXPLANATION,
    check=check,
    limits={"prompt": 500},
    examples=examples,
)
