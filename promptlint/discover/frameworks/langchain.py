"""LangChain, LangGraph and Deep Agents."""

from promptlint.discover.frameworks.entry import Framework, SchemaStyle, Sink, ToolMaker

FRAMEWORK = Framework(
    name="langchain",
    modules=("langchain", "langchain_core", "langchain_classic", "langchain_community", "langgraph", "deepagents"),
    sinks=(
        Sink(
            calls=(
                "create_agent",
                "create_react_agent",
                "create_deep_agent",
                "create_tool_calling_agent",
                "create_openai_tools_agent",
            ),
            kind="agent",
            system=("system_prompt", "prompt", "state_modifier"),
            tools=("tools", 1),
            more_tools=("middleware", "subagents"),
            model=("model", "llm", 0),
            output=("response_format",),
        ),
        Sink(calls=("bind_tools",), kind="agent", tools=("tools", 0), model=("self",), requires=()),
    ),
    makers=(
        ToolMaker(calls=("tool",), schema=("args_schema",)),
        ToolMaker(
            calls=("from_function", "StructuredTool"), function=("func", "coroutine", 0), schema=("args_schema",)
        ),
        ToolMaker(
            calls=("Tool",),
            function=("func", 1),
            name=("name", 0),
            description=("description", 2),
            schema=("args_schema",),
        ),
    ),
    style=SchemaStyle(
        annotated_text=True,
        titles="none",
        inline_references=True,
        injected_names=("run_manager", "callbacks", "runtime"),
    ),
)
