"""Finds the clauses of a parameter's description that its own schema says too.

Equal words are not enough. In "keys id (required) and note" the mark is about an inner key, and in "cheapest first:
bronze, silver" the list gives an order. So a clause goes only if it stands apart, all of it is in the schema, and
nothing else in the text could be its subject.
"""

import json
import re
from collections.abc import Iterator

from promptlint.model import Json
from promptlint.model.fix import HOLE
from promptlint.schema.walk import Schema, Site
from promptlint.text.markdown import LIST_ITEM, SENTENCE_END
from promptlint.trim.definition import TrimOptions

_DEFAULT = r"(?:the )?default(?:s to| value is| is| value:|s?:| =|=)? ?"
_IF_ABSENT = r"(?: (?:if|when) (?:not (?:specified|provided|given|set)|omitted|unspecified|unset))?"
_LISTING = (
    r"(?:(?:can be )?(?:one of|either)|can be|options(?: are)?|choices"
    r"|(?:valid|allowed|possible|supported|available|accepted) (?:values|options)(?: are)?)"
)
# How any clause starts. A parameter's own patterns take long to compile, so they are only tried after this.
_MAY_BE_CLAUSE = (
    r"(?i)[(\[]?(?:(?:optional|required)(?! (?!and ))|(?:the )?default|(?:range|between|min|max)\w*(?: is|:)? `?-?\d"
    rf"|`?-?\d|{_LISTING})"
)
# Each kind of clause, by the word that shows it. Said twice, it is said of two things.
_KINDS = (r"\b(?:optional|required)\b", r"\bdefault(?:s|\b(?!['\"`]))")
# The value has parts, which a clause could be about.
_PARTS = (
    rf"(?im)[{{\[{HOLE}]|^{LIST_ITEM}|\b(?:keys?|fields?|propert(?:y|ies)|attributes?|columns?|entries|elements?|parts?"
    r"|segments?|flags?|json|yaml|xml|objects?|dict\w*|mapping|tuples?|pairs?|each|every|contain\w*)\b"
)
# The first sentence names a second thing, sets a condition or gives an example.
_COMPLICATION = (
    r"(?i)[,;()`\"]|:\D|(?<!\w)'|[a-z]_\w|\b(?:and|or|plus|with|without|then|followed|including|if|when|unless|except|but"
    r"|e\.g|like|such|as|that|which|where)\b"
)
# A list of values or a range may then say which end is which.
_ORDERING = (
    r"(?i)\b(?:(?!request)\w{2,}est|worst|most|least|first|last|order\w*|rank\w*|sorted|(?:a|de)scending"
    r"|(?:in|de)creasing|priority|preference|respectively|by|from \w+ to)\b"
)
_OTHER_NAME = r"`|[a-z]_[a-z]|[a-z][A-Z]"
_REFERS_BACK = r"(?i)(?:this|that|these|those|it|which|but|however|otherwise|the (?:former|latter|first|last))\b"


def without_restatements(text: str, node: Schema, site: Site, options: TrimOptions, *, anywhere: bool = False) -> str:
    """With `anywhere`, a sentence goes even after others, if those name nothing that it could be about."""
    # Most descriptions have no such clause, and compiling patterns costs far more than this test.
    if "enum" not in node and not re.search(r"(?i)\d|default|optional|required", text):
        return text
    clauses = "|".join(_proven_clauses(text, node, site, options))
    if not clauses:
        return text
    said = rf"(?i:(?:{clauses})(?:(?:[,;]| and) (?:{clauses}))*)"
    body = text.rstrip()
    ending = text[len(body) :]
    if re.match(_MAY_BE_CLAUSE, body):
        body = re.sub(rf"^(?:\({said}\):?|\[{said}\]|{said}\.|(?=Optional|Required){said}:) +(?=[A-Z])", "", body)
    if _has_parts(body, node):
        return body + ending
    first, *rest = re.split(rf"({SENTENCE_END}|(?<=[.!?])\n\s*)", body)
    gaps, sentences = rest[::2], rest[1::2]
    kept = _without_closing_clause(first, said, node)
    # A sentence of its own is about the parameter for as long as no other sentence has changed the subject.
    is_on_subject = True
    for gap, sentence, following in zip(gaps, sentences, [*sentences[1:], ""], strict=False):
        may_go = is_on_subject and re.match(_MAY_BE_CLAUSE, sentence) and not re.match(_REFERS_BACK, following)
        if not (may_go and re.fullmatch(rf"(?:{said}|\({said}\))\.?", sentence)):
            kept += gap + sentence
            is_on_subject = anywhere and is_on_subject and not re.search(_OTHER_NAME, sentence)
    return kept + ending


def _without_closing_clause(sentence: str, said: str, node: Schema) -> str:
    """In brackets, or after a comma, at the end of a sentence that only names the parameter."""
    head = re.match(r"([^(,]+)(?: \(|, )", sentence)
    if not head or re.search(_COMPLICATION, head[1]):
        return sentence
    if "enum" not in node and not re.match(_MAY_BE_CLAUSE, sentence[head.end() :]):
        return sentence
    listed = "(?!)" if re.search(_ORDERING, sentence) else _bare_alternatives(node)
    # After a comma, a number or a value may be the end of a longer list.
    apart = rf" \((?:{said}|{listed})\.?\)|, (?=(?i:optional, |default|{_LISTING})){said}"
    match = re.fullmatch(rf"([^(,]+?)(?:{apart})+(\.?)", sentence)
    return match[1] + match[2] if match else sentence


def _has_parts(text: str, node: Schema) -> bool:
    """A number, a boolean and one of several constants have none, whatever the text says."""
    branches = node["anyOf"] if isinstance(node.get("anyOf"), list) else []
    kinds = {str(branch.get("type")) for branch in (*branches, node) if isinstance(branch, dict)}
    if "enum" in node or kinds & {"integer", "number", "boolean"}:
        return False
    # "The column to sort by" is one column, and has none.
    rest = re.sub(r"(?i)^(?:the |an? )?(?:key|field|property|attribute|column) (?=to|by)", "", text)
    return "object" in kinds or re.search(_PARTS, rest) is not None


def _proven_clauses(text: str, node: Schema, site: Site, options: TrimOptions) -> Iterator[str]:
    """Patterns for what this schema says of the parameter."""
    has_one_mark, has_one_default = (len(re.findall(kind, text, re.IGNORECASE)) == 1 for kind in _KINDS)
    values = [*node["enum"], node.get("default")] if isinstance(node.get("enum"), list) else [node.get("default")]
    if has_one_mark and not options.partial and not re.search(_KINDS[0], str(values), re.IGNORECASE):
        if site.optional:
            yield "optional"
        # Strict mode lists every parameter as required, so there the list tells the model nothing.
        elif site.required and not options.strict:
            yield "required"
    is_ordered = re.search(_ORDERING, text) is not None
    if not options.schemas.hides_constraints:
        default = node.get("default")
        if has_one_default and not isinstance(default, dict | list) and default not in (None, ""):
            yield _DEFAULT + _spelling(default) + _IF_ABSENT
        low, high = (_spelling(node[key]) if key in node else "(?!)" for key in ("minimum", "maximum"))
        if ("minimum" in node or "maximum" in node) and not is_ordered:
            yield rf"(?:range:? )?{low} ?(?:-|–|to) ?{high}|between {low} and {high}"
            yield rf"min(?:imum)?(?: is|:)? {low}|max(?:imum)?(?: is|:)? {high}"
    if (values := _choices(node)) and not is_ordered:
        orders = (values, sorted(values, key=lambda value: text.rfind(str(value))))
        listed = "|".join(r"(?:,? or |,? and |, ?| ?[|/] ?)".join(map(_spelling, order)) for order in orders)
        yield rf"{_LISTING}:? (?:{listed})"


def _bare_alternatives(node: Schema) -> str:
    """A pattern for `a, b or c` and `a/b/c`. With commas alone, a list may be a ranking."""
    spelt = [_spelling(value) for value in _choices(node)]
    return rf"{', '.join(spelt[:-1])},? or {spelt[-1]}|{' ?[|/] ?'.join(spelt)}" if spelt else "(?!)"


def _choices(node: Schema) -> list[Json]:
    values = node.get("enum")
    return values if isinstance(values, list) and 1 < len(values) <= 30 else []


def _spelling(value: Json) -> str:
    if isinstance(value, str):
        # The letter case of a value matters, unlike that of the words around it.
        return rf"['\"`]?(?-i:{re.escape(value)})['\"`]?"
    return rf"`?{re.escape(json.dumps(value))}`?"
