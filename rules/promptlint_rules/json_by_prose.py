import re
from collections.abc import Iterator
from functools import partial

from promptlint.model import Finding, Request
from promptlint.rule import Context, Example, Rule
from promptlint_rules._shared import WORTHWHILE_DOLLARS, grade_money

EXPLANATION = """
Pleading for valid JSON takes tokens on every request, and a retry whenever it fails. Structured output makes the
provider enforce the schema instead.

The rule fires on a prompt that reaches a request and spends 30 tokens or more on demanding JSON, with any pasted
schema or sample. Pass the schema as structured output, which is billed too, and drop the pleading. If structured
output is already on, a sample and the first sentence that asks for JSON do not count, since JSON mode needs them.

It is a hint, unless traffic or logs put it at $10 a month.
"""

LEAST_TOKENS = 30
# In characters. Data that stands further from the demand may be about something else.
SAMPLE_REACH = 100
# Patterns, not compiled, since a warm run never needs them.
DEMAND = (
    r"(?i)\b(?:respond|reply|answer|return|output|response|format|respond[ea]|devuelve)\b[^.\n]{0,60}\bjson\b"
    r"|\b(?:valid|only|raw|pure|strict) json\b|\bjson (?:only|válido)\b"
)
PLEADING = (
    r"(?i)\b(?:no|not|never|without|sin)\b[^.\n]{0,60}"
    r"\b(?:markdown|code (?:fence|block)s?|backticks|(?:other|extra|additional|any) text"
    r"|text outside|preamble|commentary)"
)
PASTED_SCHEMA = r"""["']type["']\s*:\s*["']object["']|["']\$schema["']"""
SAMPLE = r"""\{\s*["']\w+["']\s*:"""


def check(context: Context) -> Iterator[Finding]:
    scale = context.scale
    for prompt in context.inventory.prompts:
        requests = [request for request in scale.requests_of(prompt) if _is_known(request)]
        text = prompt.text.literal
        if not requests or "json" not in text.lower():
            continue
        sentences, schema = context.remember("json-demands", tuple[list[str], str], text, partial(_demands, text))
        is_on = all(request.structured_output for request in requests)
        target = scale.target(prompt)
        pleading = " ".join(sentences[1:] if is_on else sentences)
        # In JSON mode, a sample may be all that shows the shape.
        schema = "" if is_on and not re.search(PASTED_SCHEMA, schema) else schema
        count = scale.text(pleading + schema, target)
        if count.tokens < LEAST_TOKENS or not target.provider.has_structured_output:
            continue
        # The schema would move to the request, and still be paid for there.
        saving = count.tokens if is_on else scale.text(pleading, target).tokens
        cost = scale.cost(saving, prompt)
        what = "a JSON schema" if is_on and not pleading else "asking for JSON"
        although = ", although structured output is on" if is_on else ""
        yield context.finding(
            prompt,
            grade_money(context, cost),
            f"`{prompt.name}` spends {count} tokens on {what}{although}",
            count=count,
            saving=saving,
            help="leave that to structured output" if is_on else "ask for structured output instead",
        )


def _is_known(request: Request) -> bool:
    # Some hosted tools cannot be combined with structured output.
    has_unread_tool = any(part.what == "tool" for part in request.unresolved)
    return request.kind != "server" and (request.structured_output or not (request.more_arguments or has_unread_tool))


def _demands(text: str) -> tuple[list[str], str]:
    """The sentences that ask for JSON, and a schema that is pasted in, or else a sample that follows them."""
    if not (demand := re.search(DEMAND, text)):
        return [], ""
    sentences = re.split(r"(?<=[.!])\s+|\n", text)
    pleading = [
        sentence.strip() for sentence in sentences if re.search(DEMAND, sentence) or re.search(PLEADING, sentence)
    ]
    marker = re.search(PASTED_SCHEMA, text) or re.compile(SAMPLE).search(
        text, demand.end(), demand.end() + SAMPLE_REACH
    )
    start, depth = text.rfind("{", 0, marker.start() + 1) if marker else -1, 0
    for brace in re.finditer("[{}]", text[start:]) if start >= 0 else ():
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return pleading, text[start : start + brace.end()]
    return pleading, ""


def examples() -> Iterator[Example]:
    import json

    from promptlint_rules._samples import call, tool

    def agent(text: str, arguments: str = "") -> dict[str, str]:
        return {"agent.py": call(f"system=PROMPT{arguments}", f'PROMPT = """You sort support tickets.\n{text}\n"""')}

    pleading = (
        "Respond only with a valid JSON object that has the keys topic and urgency.\n"
        "Do not wrap it in Markdown code fences. Never add any other text before or after the object."
    )
    schema = f"Reply in JSON with this schema:\n{json.dumps(tool('sort', parameters=2)['input_schema'])}"
    structured = ', output_config={"format": {"type": "json_schema", "schema": load_schema()}}'
    yield Example(title="Pleading for JSON", files=agent(pleading), flagged=True)
    yield Example(title="A pasted schema, with structured output on", files=agent(schema, structured), flagged=True)
    insisting = f"Reply in JSON.\n{pleading}"
    yield Example(title="Pleading, with structured output on", files=agent(insisting, structured), flagged=True)
    sample = 'Reply in JSON like this:\n{"topic": "billing", "urgency": 3, "tags": ["refund", "late"], "reply": "..."}'
    yield Example(title="A sample of the JSON", files=agent(sample), flagged=True)
    yield Example(title="A sample, with structured output on", files=agent(sample, structured), flagged=False)
    hosted = ', tools=[{"type": "web_search_20250305", "name": "web_search"}]'
    yield Example(title="Beside a hosted tool", files=agent(pleading, hosted), flagged=False)
    yield Example(title="One short sentence", files=agent("Reply in JSON."), flagged=False)
    yield Example(title="The input is JSON", files=agent("Each ticket is a JSON object. " * 8), flagged=False)


RULE = Rule(
    name="json-by-prose",
    summary="A prompt asks for JSON where structured output would do",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_DOLLARS,
    examples=examples,
)
