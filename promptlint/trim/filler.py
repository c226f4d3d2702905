"""Drops or shortens phrases that say nothing, in English and Spanish.

Most have a literal reading too, as in "pass the steps in order to the scheduler", so each pattern also looks at the
words around it.
"""

import re
from functools import lru_cache

from promptlint.trim.prose import in_prose_lines, unquoted

# Patterns, not compiled, since a warm run never needs them.
_DETERMINER = r"(?:the|an?|your|our|their|all|any|each|every|some|this|these)"
# After "remember that", a singular noun is the thing to remember.
_STARTS_CLAUSE = rf"(?= (?:{_DETERMINER}|you|we|it|they|there|if|when|[a-z]+[^\Wsu]s)\b)"
_OPENERS = (
    rf"(?:please )?(?:note|be aware|keep in mind|bear in mind|remember) that{_STARTS_CLAUSE}"
    r"|it(?: is|'s) (?:important|worth|useful) (?:to (?:note|remember|mention)|noting|mentioning) that"
    r"|it should be noted that|i(?: would|'d) like you to|i (?:want|need) you to"
    rf"|please(?: kindly)?,?(?! (?:{_DETERMINER}|and|or|is)\b)|kindly"
    r"|basically,|essentially,|needless to say,|as a matter of fact,"
    r"|por favor,?|ten en cuenta que|cabe (?:destacar|mencionar|señalar) que|básicamente,"
    r"|es importante (?:tener en cuenta|destacar|mencionar|señalar|recordar) que"
)
_TOOL_OPENERS = (
    r"this (?:tool|function|method|endpoint) (?:allows you to|enables you to|lets you|(?:can be|is) used to)"
    r"|use this (?:tool|function) to|(?:a )?tool (?:to(?! (?:use|call|be)\b)|that(?= [a-z]+s )(?! is ))"
    r"|this (?:tool|function|method|endpoint)(?= (?!is |has |was |does )[a-z]+s )"
    r"|esta (?:herramienta|función) (?:te permite|permite|sirve para)"
)
_PLEASANTRIES = (
    r"thank you(?: very much| so much)?(?: in advance)?(?: for your help)?|thanks(?: in advance)?|good luck"
    r"|do your best|you can do (?:it|this)|(?:muchas )?gracias(?: de antemano| por tu ayuda)?|buena suerte"
)
_VERB = (
    r"(?:be|get|make|help|avoid|ensure|provide|keep|find|give|understand|determine|improve|prevent|achieve|create"
    r"|generate|identify|decide|confirm|verify|answer|solve|resolve|reduce|save|see|know|do|use|gather|obtain)"
)
# What may be done in order, or stand in order.
_SEQUENCE = (
    r"(?i)\b(?:(?:sort|put|keep|kept|list|arrang|run|process|pass|send|sent|execut|call|follow|appl|perform|read|return"
    r"|complet|try|tri|work|go|do|is|are|be|them|everything)(?:e|e?[sd]|y|ie[sd]|n?ing|ne)?\b[^.,;]*|\w+s )$"
)
_WORDY = {
    rf"in order to(?= {_VERB}\b)": "to",
    r"due to the fact that": "because",
    r"(?:^|(?<=[.,;] ))in the event that": "if",
    r"at this point in time": "now",
    r"for the purpose of(?= \w+ing (?:the|an?|your)\b)": "for",
    r"with regard to": "about",
    r"each and every": "every",
    r"ha(?:s|ve) the ability to": "can",
    r"(?<!such )a large number of": "many",
    r"con el (?:fin|objetivo) de(?= \w+[aei]r\b)": "para",
    r"debido al hecho de que": "porque",
}
_ANY_WORDY = r"(?i)\b(?:" + "|".join(f"({pattern})" for pattern in _WORDY) + r")\b"
_SENTENCE_START = r"(^\s*(?:[-*•]\s+|\d+[.)]\s+)?|(?<=[.!?] ))"


def without_filler(text: str, *, of_tool: bool = False) -> str:
    return in_prose_lines(text, lambda line: _plain_line(line, of_tool))


# Trims are run again until nothing changes, and most lines are the same each time.
@lru_cache(maxsize=4096)
def _plain_line(line: str, of_tool: bool) -> str:
    openers = f"{_OPENERS}|{_TOOL_OPENERS}" if of_tool else _OPENERS
    # The capital tells the start of a sentence from the start of a wrapped line.
    line = unquoted(
        line, rf"{_SENTENCE_START}(?=[A-Z])(?i:{openers}) (\w+)", lambda match: match[1] + _capital(match[2])
    )
    line = unquoted(line, r"(?<=\w), (?:please|por favor)(?=[.!](?: |$))", lambda match: "")
    line = unquoted(line, rf"(?:^|(?<=[.!?]) )(?=[A-Z¡])¡?(?i:{_PLEASANTRIES})[.!]+$", lambda match: "")
    return unquoted(line, _ANY_WORDY, _shorter)


def _shorter(match: re.Match[str]) -> str:
    plain = list(_WORDY.values())[(match.lastindex or 1) - 1]
    before = match.string[max(match.start() - 200, 0) : match.start()]
    # At the start of a wrapped line, what comes before it is out of sight.
    if plain == "to" and match[0].islower() and (not before.strip() or re.search(_SEQUENCE, before)):
        return match[0]
    # "You will have the ability to" takes no "can".
    if plain == "can" and not re.search(r"(?i)\b(?:you|it|they|we|tool|agent) $", before):
        return match[0]
    return plain.capitalize() if match[0][0].isupper() else plain


def _capital(word: str) -> str:
    """The word with a capital, unless it looks like an identifier."""
    return word.capitalize() if word.isalpha() and word.islower() else word
