"""AutoGen, and AG2, which continues its first interface."""

from promptlint.languages.python.framework import Option, PythonFramework, SchemaStyle
from promptlint.languages.python.prompt_triggers import PROMPT_OR_TEXT
from promptlint.languages.triggers import Trigger
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import MessageCalls, Sink, ToolMaker

FRAMEWORK = PythonFramework(
    name="autogen",
    modules=("autogen", "autogen_core", "autogen_agentchat", "autogen_ext", "ag2"),
    sinks=(
        Sink(
            calls=("AssistantAgent", "ConversableAgent"),
            kind="agent",
            system=("system_message",),
            tools=("tools", "functions"),
            more_tools=("workbench", "handoffs"),
            model=("model_client", "llm_config"),
            output=("output_content_type",),
        ),
    ),
    makers=(
        ToolMaker(calls=("FunctionTool",), function=("func", 0), description=("description", 1), name=("name", 2)),
        ToolMaker(calls=("register_for_llm", "register_function")),
    ),
    message_calls=MessageCalls(system=("SystemMessage",), user=("UserMessage",)),
    triggers=(Trigger("system", r"message\("), Trigger("usermessage(", "", PROMPT_OR_TEXT)),
    style=SchemaStyle(
        descriptions=("annotated",),
        placeholder="{}",
        field_as_default="unread",
        variadics="plain",
        injected_names=("cancellation_token",),
        injected_types=("CancellationToken", "Depends", "ContextVariables"),
        finish=(
            steps.everywhere(steps.bare_reference),
            steps.inlined(),
            steps.only("type", "properties", "required", "additionalProperties"),
            steps.always_lists_required,
            steps.closed,
        ),
        options=(Option("strict", True, {"strict": True}),),
    ),
)
