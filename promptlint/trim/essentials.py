"""What no trim may take out of a text: run-time values, warnings, prohibitions and notices."""

import re
from functools import lru_cache

from msgspec.structs import replace

from promptlint.model.fix import HOLE
from promptlint.trim.definition import ToolDefinition

# Patterns, not compiled, since a warm run never needs them.
_ALERT = (
    r"(?:warnings?|important|critical|attention|security|importante|atención)(?=\W{0,3}[:!])"
    r"|caution|danger\w*|beware|careful|advertencia|cuidado"
)
_PROHIBITION = (
    r"never|must|mustn['’]t|do\s+not|don['’]t|(?:should|shall)\s+not|shouldn['’]t|cannot|can['’]t|avoid|refrain"
    r"|forbidden|prohibited|not\s+(?:allowed|permitted)|under\s+no"
    r"|nunca|jamás|prohibid[oa]|no\s+(?:debes?|se\s+puede|uses|hagas)"
)
_LASTING_EFFECT = r"irreversibl\w+|irrevocabl\w+|unrecoverable|permanent(?:ly)?|destructive|no\s+undo|data\s+loss"
_UNTRUSTED = (
    r"untrust\w+|unverified|unsanitized|unvetted|not\s+(?:be\s+)?(?:trust|verifi|sanitiz|vett)\w+|malicious\w*|hostile"
    r"|adversarial|attacker\w*|phishing|injections?|obey\w*|confidential|sensitive\s+(?:data|information)"
    r"|(?:user|third[- ]party|externally)[- ](?:written|generated|authored|controlled|submitted)"
    r"|(?:external|third[- ]party|outside)\s+(?:content|text|authors?)"
    r"|(?:as|is|are)\s+(?:\w+\s+)?data(?=\W+(?:only|and|not|rather))|treat\w*\s+(?:\w+\s+){1,5}as"
    r"|(?:not|no|than|any|embedded|hidden|contains?|ignore|disregard)\s+(?:\w+\s+)?(?:instructions|directives)"
    r"|no\s+(?:fiable|confiable)s?"
)
WARNING = rf"(?i)\b(?:{_ALERT}|{_PROHIBITION}|{_LASTING_EFFECT}|{_UNTRUSTED})\b|⚠"


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def has_warning(text: str) -> bool:
    return re.search(WARNING, text) is not None


def keeps_essentials(old: str, new: str, elsewhere: str = "") -> bool:
    """Whether every run-time value is still there, and every warning is there or `elsewhere`, to its end."""
    if old.count(HOLE) != new.count(HOLE):
        return False
    warnings = _warnings_in(old)
    said = " ".join(words(f"{new} {elsewhere}")) if warnings else ""
    return all(warning in said for warning in warnings)


@lru_cache(maxsize=64)
def _warnings_in(text: str) -> tuple[str, ...]:
    """The words of each, to the end of its sentence."""
    warnings = []
    for match in re.finditer(WARNING, text):
        rest = re.split(r"[.!\n]", text[match.end() : match.end() + 200], maxsplit=1)[0]
        warnings.append(" ".join(words(f"{match[0]} {rest}")))
    return tuple(warnings)


def with_description(tool: ToolDefinition, new: str, *, elsewhere: str = "") -> ToolDefinition:
    """The tool as it is if the new text is blank, or lacks something essential that is not said `elsewhere`."""
    is_sound = new != tool.description and new.strip() and keeps_essentials(tool.description, new, elsewhere)
    return replace(tool, description=new) if is_sound else tool
