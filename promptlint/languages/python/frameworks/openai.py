"""OpenAI's SDK, and the many clients that copy its interface."""

from promptlint.languages.python.framework import PythonFramework, SchemaStyle
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import OutputStyle
from promptlint.recognize.framework import Sink, ToolMaker

_STRICT = OutputStyle(finish=(steps.openai_strict,))

FRAMEWORK = PythonFramework(
    name="openai",
    modules=("openai",),
    provider="openai",
    sinks=(
        Sink(
            calls=(
                "chat.completions.create",
                "chat.completions.with_raw_response.create",
                "chat.completions.parse",
                "chat.completions.stream",
                "ChatCompletion.create",
                "ChatCompletion.acreate",
                "chat.complete",
            ),
            api="openai-chat",
            messages=("messages",),
            tools=("tools", "functions"),
            tool_choice=("tool_choice", "function_call"),
            output=("response_format", "response_model"),
            output_styles=(OutputStyle(when_keyword="response_model", sent_as="tool", choice="named"), _STRICT),
            requires=("messages",),
        ),
        Sink(
            calls=("responses.create", "responses.parse", "responses.stream", "responses.with_raw_response.create"),
            api="openai-responses",
            system=("instructions",),
            messages=("input",),
            memory=("previous_response_id", "conversation"),
            sends_instructions=True,
            output=("text_format", "text.format"),
            output_styles=(_STRICT,),
            requires=("model",),
        ),
        Sink(
            calls=("assistants.create",), kind="agent", api="openai-chat", system=("instructions",), requires=("model",)
        ),
    ),
    makers=(ToolMaker(calls=("pydantic_function_tool",)),),
    style=SchemaStyle(finish=(steps.openai_strict,), strict=True),
)
