from collections.abc import Iterator

from promptlint.model import Finding
from promptlint.rule import Context, Example, Rule
from promptlint_rules._cache_faults import CACHE_LIMITS, Fault, faults_of
from promptlint_rules._cache_findings import finding_for, how_to_mark, one_for_each_place, tokens_of

EXPLANATION = """
A cache keeps only the start of a request, as far as the first thing that differs. Instructions that follow the
document, the page or the question are paid for in full on every call, however often they are sent.

Put the fixed text first and the value last. Where the provider needs a marker, put one between them. The model then
reads the same words in another order, so check that the text does not speak of "the document above".

It is a warning when the model is known, the code sends the request again and the value surely changes. If we cannot
tell that it changes, it is a hint that says so. Text that is broken up by values into short stretches is left alone.
"""


def check(context: Context) -> Iterator[Finding]:
    return one_for_each_place(_finding(fault, context) for fault in faults_of(context, "late text"))


def _finding(fault: Fault, context: Context) -> Finding:
    hole = fault.holes[0]
    advice = f"put the fixed text before {hole.label}"
    if not (fault.cured.layout.cache.step or fault.is_asked):
        advice += f", and {how_to_mark(fault, context)}"
    message = f"{tokens_of(fault, context)} fixed tokens cannot be cached because they follow {hole.label}"
    if not fault.doubt:
        message += ", which changes on every call"
    return finding_for(fault, context, message, hole.span, advice)


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import prose

    def batch(content: str, sentences: int = 70) -> dict[str, str]:
        source = f'''\
import openai

RULES = """{prose(sentences)}"""
for page in open("pages.txt"):
    openai.OpenAI().chat.completions.create(model="gpt-5.4", messages=[{{"role": "user", "content": {content}}}])
'''
        return {"sort.py": source}

    yield Example(title="The page comes before the rules", files=batch('f"{page}\\n{RULES}"'), flagged=True)
    yield Example(title="The rules come first", files=batch('f"{RULES}\\n{page}"'), flagged=False)
    yield Example(title="The rules are too short to cache", files=batch('f"{page}\\n{RULES}"', 20), flagged=False)


RULE = Rule(
    name="late-fixed-text",
    summary="Fixed text that is long enough to cache follows a value that changes",
    explanation=EXPLANATION,
    check=check,
    limits=CACHE_LIMITS,
    examples=examples,
    is_about_size=False,
)
