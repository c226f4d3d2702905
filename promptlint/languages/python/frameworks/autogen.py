"""AutoGen, and AG2, which continues its first interface."""

from promptlint.languages.python.framework import Chains, Option, PythonFramework, SchemaStyle
from promptlint.languages.python.prompt_triggers import PROMPT_OR_TEXT
from promptlint.languages.triggers import Trigger
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import Handoffs, OutputStyle, OwnWords, Run
from promptlint.recognize.framework import MessageCalls, Sink, ToolMaker

FRAMEWORK = PythonFramework(
    name="autogen",
    modules=("autogen", "autogen_core", "autogen_agentchat", "autogen_ext", "ag2"),
    sinks=(
        Sink(
            calls=("AssistantAgent", "ConversableAgent"),
            remembering=("AssistantAgent", "ConversableAgent"),
            kind="agent",
            system=("system_message",),
            tools=("tools", "functions"),
            more_tools=("workbench",),
            model=("model_client", "llm_config", 1),
            output=("output_content_type",),
            output_styles=(OutputStyle(finish=(steps.openai_strict,)),),
            own_words=(
                OwnWords(unless_given=("system_message",), system_tokens=24),
                OwnWords(when_given=("memory",), unknown="memories"),
            ),
            handoffs=Handoffs(
                arguments=("handoffs",),
                tool_name="transfer_to_{}",
                tool_tokens=4,
                wrapper="Handoff",
                wrapped=("target",),
                new_name=("name",),
                new_description=("description",),
            ),
            runs=(
                Run(methods=("run", "run_stream"), messages=("task", "message")),
                Run(methods=("generate_reply", "a_generate_reply", "on_messages"), messages=("messages", 0)),
                Run(methods=("initiate_chat", "a_initiate_chat"), agent=("recipient", 0), messages=("message",)),
            ),
        ),
        Sink(
            calls=("SelectorGroupChat",),
            kind="agent",
            system=("selector_prompt",),
            placeholders=True,
            tools=(),
            model=("model_client", 1),
        ),
    ),
    chains=Chains(
        models=r"ChatCompletionClient$",
        sink=Sink(calls=(), messages=(0,), model=("llm",), output=("output",), runs_tools="all", has_tool_loop=False),
        run_methods=("create", "create_stream"),
        input=("messages", 0),
        run_settings={"tools": ("tools",), "output": ("extra_create_args.response_format",)},
    ),
    makers=(
        ToolMaker(calls=("FunctionTool",), function=("func", 0), description=("description", 1), name=("name", 2)),
        ToolMaker(calls=("register_for_llm", "register_function"), owner=("caller",)),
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
