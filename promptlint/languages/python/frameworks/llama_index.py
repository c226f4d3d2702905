"""LlamaIndex."""

from msgspec.structs import replace

from promptlint.languages.python.framework import Chains, PythonFramework, SchemaStyle
from promptlint.languages.python.styles import readers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import OutputStyle, OwnWords, Run, ToolListing, same_names
from promptlint.recognize.framework import Sink, ToolMaker
from promptlint.recognize.switch_entries import CacheSetting, Offer, Switches

_SWITCHES = Switches(
    caching=(CacheSetting(path="cache_idx", marks=("request",), when_model="claude"),),
    cache_offers=(Offer(argument="cache_idx", code="-1", calls=("Anthropic",), is_for_conversations=True),),
)
_AGENT = Sink(
    calls=("FunctionAgent", "from_tools", "from_tools_or_functions"),
    memory=("memory", "ctx", "chat_history"),
    switches=_SWITCHES,
    kind="agent",
    system=("system_prompt",),
    messages=("chat_history",),
    tools=("tools", 0),
    more_tools=("can_handoff_to", "tool_retriever"),
    model=("llm",),
    output=("output_cls",),
    # The schema goes in a request of its own, after the agent's.
    output_styles=(OutputStyle(sent_as="nothing"),),
    runs=(
        Run(methods=("run", "chat", "achat"), messages=("user_msg", "message", 0), settings=same_names("chat_history")),
    ),
)

FRAMEWORK = PythonFramework(
    name="llama-index",
    modules=("llama_index",),
    sinks=(
        replace(
            _AGENT,
            calls=("ReActAgent", "ReActAgent.from_tools"),
            own_words=(OwnWords(system_tokens=455),),
            tool_listing=ToolListing(form="schema", tokens_each=14),
        ),
        replace(_AGENT, calls=("CodeActAgent",), own_words=(OwnWords(unknown="its prompt for writing code"),)),
        _AGENT,
        Sink(
            calls=tuple(prefix + "chat_with_tools" for prefix in ("", "a", "stream_", "astream_")),
            user=("user_msg", 1),
            messages=("chat_history", 2),
            tools=("tools", 0),
            model=("self",),
            runs_tools="all",
            has_tool_loop=False,
            requires=(),
        ),
        Sink(
            calls=("as_chat_engine", "as_query_engine"),
            kind="agent",
            system=("system_prompt", "context_prompt"),
            user=("text_qa_template",),
            placeholders=True,
            tools=(),
            model=("llm",),
            own_words=(OwnWords(unknown="the retrieved text"),),
            runs=(Run(methods=("query", "aquery", "chat", "achat", "stream_chat", "astream_chat")),),
            has_tool_loop=False,
            requires=(),
        ),
        Sink(
            calls=("LLMTextCompletionProgram.from_defaults", "FunctionCallingProgram.from_defaults"),
            kind="agent",
            user=("prompt_template_str", "prompt"),
            placeholders=True,
            model=("llm",),
            output=("output_cls", "output_parser.output_cls"),
            has_tool_loop=False,
        ),
    ),
    chains=Chains(
        models=r"\.llms\.(?!ChatMessage|MessageRole)(?:\w+\.)*[A-Z]\w*$|Settings\.llm$",
        sink=Sink(
            calls=(),
            has_tool_loop=False,
            switches=_SWITCHES,
            messages=(0,),
            model=("llm",),
            output=("output",),
            output_styles=(OutputStyle(sent_as="tool", choice="any"),),
            runs_tools="all",
        ),
        run_methods=tuple(
            prefix + method
            for method in ("complete", "chat", "predict", "structured_predict")
            for prefix in ("", "a", "stream_", "astream_")
        ),
        typed_methods=tuple(prefix + "structured_predict" for prefix in ("", "a", "stream_", "astream_")),
        input=("prompt", "messages", 0),
        run_settings={"output": ("output_cls",)},
        binders={"as_structured_llm": {"output": ("output_cls", 0)}},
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
    model_stores=(("Settings", "llm"),),
    stores=("Settings",),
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
