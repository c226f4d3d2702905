"""The keywords that zod's formats of a string add."""

from promptlint.schema.walk import Schema

_FORMATS = {
    "email": "email",
    "url": "uri",
    "uuid": "uuid",
    "datetime": "date-time",
    "date": "date",
    "time": "time",
    "duration": "duration",
    "ipv4": "ipv4",
    "ipv6": "ipv6",
}
NAMES = tuple(name for name in _FORMATS if name != "date")
WITH_UNKNOWN_PATTERN = ("time", "duration", "ipv4", "ipv6")

# zod 4 also sends the pattern that it checks with, which can weigh more than the rest of a tool.
_LEAP_YEAR = r"\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00"
_DAY = r"(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])"
_DATE = rf"(?:(?:{_LEAP_YEAR})-02-29|\d{{4}}-(?:{_DAY}))"
_UUID = "[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[1-8][0-9a-fA-F]{3}-[89abAB][0-9a-fA-F]{3}-[0-9a-fA-F]{12}"
_PATTERNS = {
    "email": r"^(?:[A-Za-z0-9_'+\-]+\.)*[A-Za-z0-9_'+\-]*[A-Za-z0-9_+-]@(?:[A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$",
    "uuid": f"^({_UUID}|00000000-0000-0000-0000-000000000000|ffffffff-ffff-ffff-ffff-ffffffffffff)$",
    "date": f"^{_DATE}$",
    "datetime": rf"^{_DATE}T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$",
}


def keywords_of(check: str, is_zod3: bool) -> Schema:
    if check not in _FORMATS:
        return {}
    return {"format": _FORMATS[check]} | ({"pattern": _PATTERNS[check]} if check in _PATTERNS and not is_zod3 else {})
