"""What a trim takes: a tool's definition, and the options that say which changes are harmless."""

from msgspec import Struct
from msgspec.structs import replace

from promptlint.providers.provider import SchemaTraits
from promptlint.schema.walk import NodeChange, Schema, transform


class TrimOptions(Struct, frozen=True, kw_only=True):
    """What decides which trims are harmless."""

    schemas: SchemaTraits = SchemaTraits()
    """What holds at every provider that the tool may go to."""
    served: bool = False
    """Any client may read it, and not all of them follow a `$ref`."""
    strict: bool = False
    """The provider may enforce the schema, and then needs `required`, null branches and closed objects."""
    partial: bool = False
    """Some of the schema is unknown."""
    needs_descriptions: bool = False
    """A framework reads each parameter's description, and may insist on one."""
    is_generated: bool = False
    """The schema is made from a signature or a class, whose descriptions document the code too."""
    is_docstring: bool = False
    """The tool's description is a docstring."""
    documents_parameters: bool = False
    """The parameters' descriptions are taken from a docstring's `Args` section."""


class ToolDefinition(Struct, frozen=True):
    """A tool as the trims see it. Run-time values stand in its texts as `HOLE`."""

    name: str
    description: str
    schema: Schema


def with_nodes(tool: ToolDefinition, change: NodeChange) -> ToolDefinition:
    return replace(tool, schema=transform(tool.schema, change))
