"""Tells when a description says no more than the names around it."""

import re
from functools import lru_cache

from promptlint.schema.walk import Schema

# As they are spelt in a sentence: "A record", "UN number" and "LA time" hold no article.
_ARTICLES = r"\b[Tt]he\b|^(?:An|El|La|Los|Las|Una?) (?=[a-z])|(?<=\w )(?:an?|el|la|los|las)(?= )"
_GLUE = frozenset(
    {"of", "de", "del", "to", "for", "in", "on", "this", "that", "is", "be", "as", "with", "by", "its", "value"}
    | {"set", "use", "specify", "parameter", "given", "specified", "provided"}
)
_TYPE_WORDS = {"array": ("list", "array"), "string": ("string",), "object": ("object",), "integer": ("integer",)}


def is_echo(text: str, name: str, node: Schema) -> bool:
    """Whether it is the name again: "The user id" and "The ID of the user" are for `user_id`."""
    if not name or not _is_phrase(text):
        return False
    named = list(_terms(name))
    head, _, owner = text.partition(" of the ")
    said = [*_terms(owner), *_terms(head)]
    kinds = _TYPE_WORDS.get(str(node.get("type")), ())
    spellings = [named, *([*named, kind] for kind in kinds), *([kind, "of", *named] for kind in kinds)]
    return said in spellings


def is_implied(text: str, name: str, node: Schema, context: str) -> bool:
    """Whether each of its words is in the name or the context, or only joins those."""
    known = stems(f"{name} {context}") | set(_TYPE_WORDS.get(str(node.get("type")), ()))
    # "A file or a folder" says that either will do.
    return bool(name) and _is_phrase(text) and stems(text) <= known - {"or", "and", "not"}


def stems(text: str) -> set[str]:
    """The words that carry meaning, in lower case and in the singular."""
    # Capitals make a name of a small word, as in "IN clause".
    abbreviations = set(map(str.lower, re.findall(r"\b[A-Z]{2,}\b", text)))
    terms = [term for term in _terms(text) if term not in _GLUE or term in abbreviations]
    return {term if len(term) < 4 else term.removesuffix("s") for term in terms}


def _is_phrase(text: str) -> bool:
    return re.fullmatch(r"[\w\s-]+\.?\s*", text) is not None


@lru_cache(maxsize=256)
def _terms(text: str) -> tuple[str, ...]:
    """Lower-case words without the articles, and with `camelCase` taken apart."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", re.sub(_ARTICLES, " ", text))
    return tuple(re.findall(r"[^\W_]+", parted.lower()))
