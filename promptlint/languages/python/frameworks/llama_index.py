"""LlamaIndex."""

from promptlint.languages.python.framework import PythonFramework, SchemaStyle
from promptlint.languages.python.styles import readers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import Sink, ToolMaker

FRAMEWORK = PythonFramework(
    name="llama-index",
    modules=("llama_index",),
    sinks=(
        Sink(
            calls=("FunctionAgent", "ReActAgent", "CodeActAgent", "from_tools", "from_tools_or_functions"),
            kind="agent",
            system=("system_prompt",),
            tools=("tools", 0),
            model=("llm",),
            output=("output_cls",),
        ),
    ),
    makers=(
        ToolMaker(
            calls=("FunctionTool.from_defaults",),
            function=("fn", "async_fn", 0),
            schema=("fn_schema",),
            hidden=("partial_params",),
        ),
        ToolMaker(
            calls=("ToolMetadata", "QueryEngineTool.from_defaults"),
            function=(),
            schema=("fn_schema",),
            fixed_schema={
                "properties": {"input": {"title": "Input", "type": "string"}},
                "required": ["input"],
                "type": "object",
            },
        ),
    ),
    template_makers=("PromptTemplate",),
    method_lists=("spec_functions",),
    description_paths=("metadata.description",),
    style=SchemaStyle(
        reader=readers.whole_and_typed_parameters,
        raw_docstring=True,
        shows_signature=True,
        descriptions=("field", "annotated", "docstring"),
        annotated_constraints=False,
        injected_types=("Context",),
        finish=(steps.only("$defs", "properties", "required", "type"),),
    ),
)
