"""The JSON Schema of the type that an answer must have."""

from promptlint.languages.python.annotations import take_apart
from promptlint.languages.python.frames import Class, Context
from promptlint.languages.python.framework import SchemaStyle
from promptlint.languages.python.members import Member
from promptlint.languages.python.schemas import SchemaBuilder
from promptlint.recognize.output_schemas import TypeSchema
from promptlint.recognize.schema_steps import Step
from promptlint.values.export import split_texts
from promptlint.values.types import Seq, Unknown, Value, ready

# A type that is not an object is sent as the one field of an object.
_ONLY_FIELD = "response"


def schema_of_type(value: Value, finish: tuple[Step, ...], context: Context) -> TypeSchema | None:
    """For a class of the project, an annotation such as `list[Answer]`, or a list of types to choose from."""
    builder = SchemaBuilder(SchemaStyle(finish=finish), context)
    if isinstance(value, Seq) and len(value.items) == 1:
        value = value.items[0].value
    elif isinstance(value, Seq):
        value = Unknown(value.location, "typing.Union", index=ready(value))
    if isinstance(value, Class):
        name, schema = value.statement.name, builder.of_class(value)
    elif isinstance(value, Unknown) and value.dotted.startswith(("builtins.", "typing")):
        name, schema = _ONLY_FIELD, builder.of_parameters([Member(_ONLY_FIELD, take_apart(value, context))], {})
    else:
        return None
    return TypeSchema(name, split_texts(schema, {}), builder.is_partial)
