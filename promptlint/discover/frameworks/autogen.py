"""AutoGen, and AG2, which continues its first interface."""

from promptlint.discover.frameworks.entry import Framework, SchemaStyle, Sink, ToolMaker

FRAMEWORK = Framework(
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
        ToolMaker(calls=("FunctionTool",), function=("func", 0), description=("description", 1)),
        ToolMaker(calls=("register_for_llm", "register_function")),
    ),
    style=SchemaStyle(annotated_text=True, closed=True, inline_references=True),
)
