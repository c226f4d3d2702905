"""The entry for tools and agents that no known framework builds. Their weight is always an estimate."""

from msgspec.structs import replace

from promptlint.languages.python.framework import PythonFramework, SchemaStyle
from promptlint.languages.python.styles import readers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import OwnWords, Run
from promptlint.recognize.framework import Sink, ToolMaker

HOME_MADE = PythonFramework(
    name="home-made",
    style=SchemaStyle(
        reader=readers.before_reference_sections,
        descriptions=("field", "annotated", "docstring"),
        injected_names=("ctx", "run_context", "tool_context", "run_manager"),
        injected_types=("CancellationToken", "Depends"),
        injected_endings=("Context", "ContextWrapper"),
        finish=(steps.without_titles,),
    ),
)

SCHEMA_NAMES = (
    *("input_schema", "inputSchema", "args_schema", "parameters", "parameters_schema", "parameters_json_schema"),
    *("params_json_schema", "schema", "params", "inputs", "argument_schema", "arguments_schema"),
    *("input_model", "args_model", "param_model", "params_model", "args_type"),
)
ANY_AGENT = Sink(
    calls=(),
    kind="agent",
    system=("system_prompt", "system_message", "system", "instructions"),
    model=("model", "llm", "chat_client", "client", "service", "self"),
    output=("output_schema", "output_type", "response_model"),
    runs=(
        Run(methods=("run", "arun", "run_sync", "print_response", "aprint_response"), messages=(0, "input", "message")),
    ),
)
# Agno builds its system message from these, between tags of its own.
AGNO_AGENT = replace(
    ANY_AGENT,
    system=("description", "goal", "role", "instructions", "expected_output", "additional_context", "system_message"),
    own_words=(OwnWords(unknown="the tags and hints that Agno adds"),),
)
ANY_MAKER = ToolMaker(
    calls=(),
    function=("func", "function", "fn", "handler", "callable", "entrypoint"),
    name=("name", "tool_name"),
    description=("description", "desc", "tool_description"),
    schema=SCHEMA_NAMES,
)
