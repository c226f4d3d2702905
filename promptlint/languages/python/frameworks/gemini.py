"""Google's Gen AI SDK, and the two that came before it."""

from msgspec.structs import replace

from promptlint.languages.python.framework import Chains, PythonFramework, SchemaStyle
from promptlint.languages.python.prompt_triggers import sending_triggers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import OutputStyle, Run, same_names
from promptlint.recognize.framework import Sink

_RESPONSE_SCHEMA = OutputStyle(finish=steps.GEMINI_RESPONSE)
_SENDING = ("generate_content", "generate_content_async", "send_message", "send_message_async")
_GENERATE = Sink(
    calls=("models.generate_content", "models.generate_content_stream"),
    api="gemini",
    system=("config.system_instruction",),
    messages=("contents", "history"),
    tools=("config.tools",),
    tool_choice=("config.tool_config.function_calling_config",),
    output=("config.response_schema", "config.response_json_schema"),
    output_styles=(_RESPONSE_SCHEMA,),
    runs_tools="functions",
    requires=("model",),
)

FRAMEWORK = PythonFramework(
    name="gemini",
    modules=("google.genai", "google.generativeai", "vertexai"),
    provider="gemini",
    sinks=(
        _GENERATE,
        replace(
            _GENERATE,
            calls=("chats.create",),
            remembering=("chats.create",),
            runs=(Run(methods=("send_message", "send_message_stream"), messages=("message", 0)),),
        ),
        Sink(
            calls=("GenerativeModel",),
            kind="agent",
            api="gemini",
            system=("system_instruction",),
            model=("model_name", 0),
            output=("generation_config.response_schema",),
            output_styles=(_RESPONSE_SCHEMA,),
            runs=(
                Run(
                    methods=_SENDING,
                    messages=("contents", "content", 0),
                    settings=same_names("generation_config", "tools"),
                ),
            ),
            holders=("start_chat",),
            requires=("system_instruction",),
        ),
    ),
    chains=Chains(
        models=r"\.GenerativeModel$",
        sink=Sink(
            calls=(),
            api="gemini",
            system=("llm.system_instruction",),
            messages=(0,),
            tools=("tools", "llm.tools"),
            takes_first_tools=True,
            model=("llm",),
            output=("output", "llm.generation_config.response_schema"),
            output_styles=(_RESPONSE_SCHEMA,),
        ),
        run_methods=_SENDING,
        input=("contents", "content", 0),
        binders={"start_chat": {}},
        run_settings={"tools": ("tools",), "output": ("generation_config.response_schema",)},
        covers_model=True,
    ),
    run_methods=("generate_content", "generate_content_async", "send_message"),
    tool_results=("from_function_response", "FunctionResponse"),
    schema_classes=("Schema",),
    type_enums=("Type",),
    triggers=sending_triggers("generate_content"),
    style=SchemaStyle(
        finish=(
            steps.on_properties(steps.without("title")),
            steps.on_properties(steps.closed_tuple),
            steps.direct_references_inlined,
            steps.empty_if_no_properties,
        ),
    ),
)
