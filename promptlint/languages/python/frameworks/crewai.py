"""CrewAI."""

from promptlint.languages.python.framework import PythonFramework, SchemaStyle
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import Sink, ToolMaker

FRAMEWORK = PythonFramework(
    name="crewai",
    modules=("crewai", "crewai_tools"),
    sinks=(
        Sink(
            calls=("Agent",), kind="agent", system=("backstory", "goal"), model=("llm",), requires=("goal", "backstory")
        ),
    ),
    makers=(ToolMaker(calls=("tool",), schema=("args_schema",)),),
    system_keys=("backstory",),
    style=SchemaStyle(
        raw_docstring=True,
        finish=(
            steps.everywhere(steps.bare_reference),
            steps.everywhere(steps.all_required),
            steps.inlined({"type": "object"}),
            steps.without("title", "description"),
            steps.everywhere(steps.without_uncommon_format),
        ),
        strict=True,
        snake_case_names=True,
    ),
)
