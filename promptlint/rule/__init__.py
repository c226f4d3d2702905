"""With `promptlint.model`, all that a rule imports. docs/python-api.md documents it."""

from promptlint.cost.agent_context import AgentContext
from promptlint.cost.conversation import Outcome
from promptlint.cost.forecast import Forecast
from promptlint.cost.layout import Layout
from promptlint.cost.scale import Scale
from promptlint.providers.target import Target
from promptlint.rule.context import Context, IdleSuppression
from promptlint.rule.definition import Example, Rule
from promptlint.rule.trims import Trimmed
from promptlint.schema.walk import subschemas, transform
from promptlint.text.markdown import marked_lines, split_sentences
from promptlint.text.wording import dollars, heaviest, plural, shorten

__all__ = [
    "AgentContext",
    "Context",
    "Example",
    "Forecast",
    "IdleSuppression",
    "Layout",
    "Outcome",
    "Rule",
    "Scale",
    "Target",
    "Trimmed",
    "dollars",
    "heaviest",
    "marked_lines",
    "plural",
    "shorten",
    "split_sentences",
    "subschemas",
    "transform",
]
