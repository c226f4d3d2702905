"""What promptlint knows about a project, as plain frozen data. Rules see this, never syntax."""

from promptlint.model.context import ConfiguredServer, ContextFile, Load
from promptlint.model.count import Cost, Count, Rate
from promptlint.model.difference import Difference, Weighed
from promptlint.model.finding import Finding, Overlap, Scope, Severity
from promptlint.model.fix import HOLE, Change, Defer, Edit, Fix, MarkCache, Redefine, Reword, Unlist, Withheld, marked
from promptlint.model.inventory import Inventory, Unreadable
from promptlint.model.prompt import Evidence, Prompt, Role
from promptlint.model.request import (
    Additions,
    Api,
    CacheMarker,
    Dispatch,
    History,
    Message,
    OutputSchema,
    Repetition,
    Request,
    Switch,
    ToolChoice,
    Unresolved,
)
from promptlint.model.text import Cause, Hole, Lifetime, Piece, Slot, Span, Text
from promptlint.model.tool import Json, Tool, pointer, pointer_steps
from promptlint.model.usage import RequestUsage, SessionShape, UsageMatch

__all__ = [
    "HOLE",
    "Additions",
    "Api",
    "CacheMarker",
    "Cause",
    "Change",
    "ConfiguredServer",
    "ContextFile",
    "Cost",
    "Count",
    "Defer",
    "Difference",
    "Dispatch",
    "Edit",
    "Evidence",
    "Finding",
    "Fix",
    "History",
    "Hole",
    "Inventory",
    "Json",
    "Lifetime",
    "Load",
    "MarkCache",
    "Message",
    "OutputSchema",
    "Overlap",
    "Piece",
    "Prompt",
    "Rate",
    "Redefine",
    "Repetition",
    "Request",
    "RequestUsage",
    "Reword",
    "Role",
    "Scope",
    "SessionShape",
    "Severity",
    "Slot",
    "Span",
    "Switch",
    "Text",
    "Tool",
    "ToolChoice",
    "Unlist",
    "Unreadable",
    "Unresolved",
    "UsageMatch",
    "Weighed",
    "Withheld",
    "marked",
    "pointer",
    "pointer_steps",
]
