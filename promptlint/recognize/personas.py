"""The ways in which a text gives the model a role, such as "You are a ...".

Each is a fixed word and the pattern that follows it, so that the byte scan can look for them too.
"""

_NOT_A_ROLE = (
    r"(?!\w+ing\b|(?:probably|certain|likely)\b|\w+ed (?:to|in|as)\b|"
    r"(?:not|about|now|currently|already|sure|free|able|on|in|out)\b)"
)
PERSONAS = {
    "you": rf"(?:(?: are|'re| will act as| act as) {_NOT_A_ROLE}|r (?:role|job) is )",
    "act as ": "an? ",
    "eres ": "(?:una?|el|la) ",
    "你是": r"[^\"'\n]{12}",
}
PERSONA = "|".join(word + rest for word, rest in PERSONAS.items())
