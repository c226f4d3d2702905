"""LangChain, LangGraph and Deep Agents."""

from msgspec.structs import replace

from promptlint.languages.python.framework import Chains, DescriptionArgument, Option, PythonFramework, SchemaStyle
from promptlint.languages.python.prompt_triggers import sending_triggers
from promptlint.languages.python.styles import readers
from promptlint.languages.triggers import Trigger
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import Arguments, OutputStyle, OwnWords, Run
from promptlint.recognize.framework import MessageCalls, Sink, ToolMaker
from promptlint.recognize.switch_entries import CacheSetting, DeferSetting, Offer, Switches

_PARSED = {"reader": readers.paragraphs_before_args, "raw_docstring": False}
_RUN_METHODS = ("invoke", "ainvoke", "stream", "astream")
_BOUND: dict[str, Arguments] = {
    "tools": ("tools", "functions"),
    "tool_choice": ("tool_choice",),
    "output": ("response_format",),
}
_AS_FORMAT = OutputStyle(finish=(steps.openai_strict,))
_AS_TOOL = OutputStyle(sent_as="tool", finish=(steps.inlined({}), steps.without_titles), choice="named")
_TEMPLATE_WORDS = ("prompttemplate",)

_ON_BEDROCK = ("ChatBedrock", "ChatBedrockConverse")
_ON_ANTHROPIC = ("ChatAnthropic", "init_chat_model")
_ON_THE_MODEL = tuple(
    CacheSetting(path=path, marks=("request",), when_model="claude|nova")
    for path in ("cache_control", "model_kwargs.cache_control")
)
_ON_THE_MODEL_OFFER = Offer(
    argument="model_kwargs",
    code='"cache_control": {"type": "ephemeral"}',
    into="dict",
    needs=("langchain-anthropic", "1.9"),
    calls=_ON_ANTHROPIC,
    when_model="^(?:anthropic:)?claude",
    is_for_conversations=True,
    marks_prefix=False,
)
_AGENT_SWITCHES = Switches(
    caching=(
        CacheSetting(path="middleware", made_by="AnthropicPromptCachingMiddleware", when_model="claude"),
        CacheSetting(path="middleware", made_by="BedrockPromptCachingMiddleware", when_model="claude|nova"),
        CacheSetting(calls=("create_deep_agent",), when_model="claude|nova"),
        *_ON_THE_MODEL,
    ),
    cache_offers=(
        Offer(
            argument="middleware",
            code="AnthropicPromptCachingMiddleware()",
            into="list",
            imports=(("langchain_anthropic.middleware", "AnthropicPromptCachingMiddleware"),),
            needs=("langchain-anthropic", "1.0"),
            calls=("create_agent",),
            when_class=_ON_ANTHROPIC,
            when_model="^(?:anthropic:)?claude",
        ),
        Offer(
            argument="middleware",
            code="BedrockPromptCachingMiddleware()",
            into="list",
            imports=(("langchain_aws.middleware", "BedrockPromptCachingMiddleware"),),
            needs=("langchain-aws", "1.10"),
            calls=("create_agent",),
            when_class=(*_ON_BEDROCK, "init_chat_model"),
            when_model=r"anthropic\.claude|amazon\.nova",
        ),
        _ON_THE_MODEL_OFFER,
    ),
    deferring=(DeferSetting(path="middleware", made_by="ProviderToolSearchMiddleware", selection="searchable_tools"),),
    defer_offers=(
        Offer(
            argument="middleware",
            code="ProviderToolSearchMiddleware(searchable_tools={tools})",
            into="list",
            imports=(("langchain.agents.middleware", "ProviderToolSearchMiddleware"),),
            needs=("langchain", "1.7"),
            calls=("create_agent", "create_deep_agent"),
            when_model="^(?:anthropic:|openai:)?(?:claude|gpt)",
        ),
    ),
)
_MODEL_SWITCHES = Switches(
    caching=_ON_THE_MODEL,
    cache_offers=(
        Offer(
            argument="cache_control",
            code='{"type": "ephemeral"}',
            calls=_RUN_METHODS,
            # A chain would hand the keyword to its first step.
            receivers=(*_ON_ANTHROPIC, "bind_tools", "bind"),
            when_class=_ON_ANTHROPIC,
            when_model="^(?:anthropic:)?claude",
            is_for_conversations=True,
            marks_prefix=False,
        ),
        _ON_THE_MODEL_OFFER,
    ),
)
_AGENT = Sink(
    calls=(
        "create_agent",
        "create_react_agent",
        "create_tool_calling_agent",
        "create_openai_tools_agent",
        "create_openai_functions_agent",
        "create_structured_chat_agent",
    ),
    kind="agent",
    system=("system_prompt", "prompt", "state_modifier", 2),
    tools=("tools", 1),
    more_tools=("middleware",),
    model=("model", "llm", 0),
    output=("response_format",),
    output_styles=(
        replace(_AS_TOOL, when_inside="ToolStrategy", choice="any"),
        replace(_AS_FORMAT, when_inside="ProviderStrategy"),
        _AS_FORMAT,
    ),
    runs=(Run(methods=(*_RUN_METHODS, "astream_events"), messages=("0.messages", "input.messages")),),
    holders=("AgentExecutor", "from_agent_and_tools", "with_config"),
    memory=("checkpointer",),
    switches=_AGENT_SWITCHES,
)

FRAMEWORK = PythonFramework(
    name="langchain",
    modules=("langchain", "langchain_", "langgraph", "langgraph_", "deepagents"),
    sinks=(
        _AGENT,
        replace(
            _AGENT, calls=("create_deep_agent",), own_words=(OwnWords(unknown="the prompt and tools of Deep Agents"),)
        ),
        replace(
            _AGENT,
            calls=("create_supervisor",),
            model=("model",),
            tools=("tools",),
            more_tools=("agents", 0),
            holders=("compile",),
        ),
        Sink(
            calls=("initialize_agent",),
            kind="agent",
            system=("agent_kwargs.system_message", "agent_kwargs.prefix"),
            tools=("tools", 0),
            model=("llm", 1),
            own_words=(OwnWords(unknown="the prompt of its type of agent"),),
            runs=(Run(methods=("run", "arun")),),
        ),
        Sink(
            calls=("bind_tools",),
            kind="agent",
            tools=("tools", 0),
            model=("self",),
            requires=(),
            style_changes=_PARSED,
            has_tool_loop=False,
            switches=Switches(caching=_ON_THE_MODEL),
        ),
    ),
    chains=Chains(
        models=r"\.(?:\w*Chat(?!Prompt|Message|Gen|Res)\w*|\w*LLM|\w*LanguageModel\w*|init_chat_model)$|llms\.\w+$|\.OpenAI$",
        sink=Sink(
            calls=(),
            messages=(0,),
            model=("model", "llm"),
            output=("output",),
            output_styles=(
                OutputStyle(when_given=("method", "json_mode"), sent_as="nothing"),
                replace(_AS_FORMAT, when_given=("method", "json_schema")),
                replace(_AS_TOOL, when_given=("method", "function_calling")),
                replace(_AS_TOOL, when_model="claude|nova"),
                _AS_FORMAT,
            ),
            # The tool calls are usually read by another node of a graph.
            runs_tools="all",
            has_tool_loop=False,
            switches=_MODEL_SWITCHES,
            style_changes=_PARSED,
        ),
        run_methods=(*_RUN_METHODS, "predict", "apredict", "predict_messages"),
        batch_methods=("batch", "abatch"),
        input=(0, "input", "inputs"),
        run_settings={"model": ("config.configurable.model", "1.configurable.model"), **_BOUND},
        binders={
            "bind_tools": {"tools": ("tools", 0), "tool_choice": ("tool_choice",)},
            "with_structured_output": {"output": ("schema", 0), "method": ("method",), "tools": ("tools",)},
            "with_config": {"model": ("0.model", "0.configurable.model", "configurable.model", "config.model")},
            "bind": _BOUND,
            **{name: {} for name in ("with_retry", "with_fallbacks", "configurable_fields", "with_types")},
        },
        joiners={
            "pipe": (("self",), (0,), (1,)),
            "RunnableWithMessageHistory": (("runnable", 0),),
            "RunnableSequence": ((0, "first"), (1, "last"), (2,)),
            "LLMChain": (("prompt",), ("llm",)),
            "from_chain_type": (("chain_type_kwargs.prompt",), ("llm", 0)),
            "from_llm": (("combine_docs_chain_kwargs.prompt", "prompt"), ("llm", 0)),
            "load_qa_chain": (("prompt",), ("llm", 0)),
            "create_stuff_documents_chain": (("prompt", 1), ("llm", 0)),
            "create_history_aware_retriever": (("prompt", 2), ("llm", 0)),
        },
        is_told_by_input=True,
    ),
    prompt_hooks={"middleware": "dynamic_prompt"},
    typed_attributes={"Runtime": "context"},
    default_models={"ChatOpenAI": "gpt-3.5-turbo"},
    library_tools={
        "ArxivQueryRun": "arxiv",
        "DuckDuckGoSearchResults": "duckduckgo_results_json",
        "DuckDuckGoSearchRun": "duckduckgo_search",
        "ShellTool": "terminal",
        "TavilyExtract": "tavily_extract",
        "TavilySearch": "tavily_search",
        "TavilySearchResults": "tavily_search_results_json",
        "WikipediaQueryRun": "wikipedia",
    },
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
        assistant=("AIMessage", "AIMessagePromptTemplate"),
        placeholders=("MessagesPlaceholder",),
        partial_methods=("partial",),
        filling_methods=("invoke", "ainvoke", "format", "format_messages", "format_prompt", "to_messages"),
        template_methods=("from_template",),
        chat_templates=("ChatPromptTemplate",),
        chat_template_methods=("from_messages",),
    ),
    template_makers=("from_template", "PromptTemplate"),
    message_converters=("convert_to_messages", "convert_openai_messages", "convert_to_openai_messages"),
    history_results=("messages",),
    user_templates=("PromptTemplate",),
    run_methods=_RUN_METHODS,
    tool_results=("ToolMessage",),
    triggers=(
        Trigger("system", r"(?:message|messageprompttemplate\.from_template)\("),
        Trigger("human", r"message\w*(?:\.\w+)?\("),
        # `prompt | model`, and not a union of types.
        Trigger(
            "|", r"\s*(?!(?:none|str|int|float|bool|list|dict)\b)[a-z_]", r"\A(?!def |async )", beside=_TEMPLATE_WORDS
        ),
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
