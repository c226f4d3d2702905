"""LangChain, LangGraph and Deep Agents."""

from promptlint.languages.python.framework import DescriptionArgument, Option, PythonFramework, SchemaStyle
from promptlint.languages.python.prompt_triggers import sending_triggers
from promptlint.languages.python.styles import readers
from promptlint.languages.triggers import Trigger
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import MessageCalls, Sink, ToolMaker

_PARSED = {"reader": readers.paragraphs_before_args, "raw_docstring": False}

FRAMEWORK = PythonFramework(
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
        Sink(
            calls=("bind_tools",), kind="agent", tools=("tools", 0), model=("self",), requires=(), style_changes=_PARSED
        ),
    ),
    makers=(
        ToolMaker(calls=("tool",), schema=("args_schema",)),
        ToolMaker(
            calls=("StructuredTool.from_function", "StructuredTool"),
            function=("func", "coroutine", 0),
            schema=("args_schema",),
        ),
        ToolMaker(
            calls=("Tool", "Tool.from_function"),
            function=("func", 0, 1),
            name=("name", 0, 1),
            description=("description", 2),
            fixed_schema={
                "properties": {"__arg1": {"title": "__arg1", "type": "string"}},
                "required": ["__arg1"],
                "type": "object",
            },
            schema=("args_schema",),
        ),
        ToolMaker(
            calls=("create_retriever_tool",),
            function=(),
            name=("name", 1),
            description=("description", 2),
            fixed_schema={
                "properties": {"query": {"description": "query to look up in retriever", "type": "string"}},
                "required": ["query"],
                "type": "object",
            },
        ),
    ),
    message_calls=MessageCalls(
        system=("SystemMessage", "SystemMessagePromptTemplate"),
        user=("HumanMessage", "HumanMessagePromptTemplate"),
        template_methods=("from_template",),
        chat_templates=("ChatPromptTemplate",),
        chat_template_methods=("from_messages",),
    ),
    template_makers=("from_template", "PromptTemplate"),
    user_templates=("PromptTemplate",),
    run_methods=("invoke", "ainvoke", "stream", "astream"),
    tool_results=("ToolMessage",),
    triggers=(
        Trigger("system", r"(?:message|messageprompttemplate\.from_template)\("),
        Trigger("human", r"message\w*(?:\.\w+)?\("),
        *sending_triggers("invoke", "stream", "from_template"),
    ),
    description_argument=DescriptionArgument(since="0.3.40"),
    distributions=("langchain-core", "langchain"),
    style=SchemaStyle(
        reader=readers.dedented,
        raw_docstring=True,
        descriptions=("docstring", "field", "annotated"),
        variadics="null",
        injected_names=("run_manager", "callbacks"),
        injected_types=(
            *("RunnableConfig", "ToolRuntime"),
            *("InjectedToolArg", "InjectedToolCallId", "InjectedState", "InjectedStore"),
        ),
        finish=(
            steps.on_properties(steps.without("examples")),
            steps.on_properties(steps.without_extensions),
            steps.inlined({}),
            steps.without_titles_outside_unions,
            steps.only("properties", "required", "type"),
        ),
        options=(Option("parse_docstring", True, _PARSED),),
    ),
)
