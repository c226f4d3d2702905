"""What promptlint knows about a project, as plain frozen data. Rules see this, never syntax."""

from promptlint.model.context import ConfiguredServer, ContextFile, Load
from promptlint.model.count import Cost, Count, Rate
from promptlint.model.finding import Finding, Severity
from promptlint.model.fix import Change, Edit, Fix
from promptlint.model.inventory import Inventory, Unreadable
from promptlint.model.logged import RequestUsage, SessionShape, UsageMatch
from promptlint.model.prompt import Evidence, Prompt, Role
from promptlint.model.request import Api, CacheMarker, Dispatch, History, Request, ToolChoice
from promptlint.model.text import Hole, Piece, Span, Text
from promptlint.model.tool import Json, Tool, pointer, pointer_steps

__all__ = [
    "Api",
    "CacheMarker",
    "Change",
    "ConfiguredServer",
    "ContextFile",
    "Cost",
    "Count",
    "Dispatch",
    "Edit",
    "Evidence",
    "Finding",
    "Fix",
    "History",
    "Hole",
    "Inventory",
    "Json",
    "Load",
    "Piece",
    "Prompt",
    "Rate",
    "Request",
    "RequestUsage",
    "Role",
    "SessionShape",
    "Severity",
    "Span",
    "Text",
    "Tool",
    "ToolChoice",
    "Unreadable",
    "UsageMatch",
    "pointer",
    "pointer_steps",
]
