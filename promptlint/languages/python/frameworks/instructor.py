"""Instructor, whose clients add a type for the answer to a provider's call."""

from promptlint.languages.python.framework import PythonFramework
from promptlint.recognize.conventions import OutputStyle
from promptlint.recognize.framework import Sink

FRAMEWORK = PythonFramework(
    name="instructor",
    modules=("instructor",),
    sinks=(
        Sink(
            calls=("create", "create_partial", "create_iterable", "create_with_completion"),
            system=("system",),
            messages=("messages",),
            templated_by=("context", "validation_context"),
            model=("model", "self*"),
            output=("response_model",),
            output_styles=(OutputStyle(sent_as="tool", choice="named"),),
        ),
    ),
)
