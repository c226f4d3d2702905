"""Hugging Face's smolagents."""

from msgspec.structs import replace

from promptlint.languages.python.framework import PythonFramework, SchemaStyle
from promptlint.languages.python.styles import readers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import OwnWords, Run, ToolListing
from promptlint.recognize.framework import Sink, ToolMaker

_KEYWORDS = ("type", "properties", "description", "items", "prefixItems", "additionalProperties", "enum", "nullable")
_AGENT = Sink(
    calls=(),
    kind="agent",
    system=("instructions", "prompt_templates.system_prompt"),
    templated_by=("prompt_templates",),
    tools=("tools", 0),
    model=("model", 1),
    more_tools=("managed_agents", "add_base_tools"),
    own_tools=(("final_answer", {"type": "object", "properties": {"answer": {"type": "string"}}}),),
    runs=(Run(methods=("run",), messages=("task", 0)),),
)
_OWN_TEMPLATES = OwnWords(when_given=("prompt_templates",), unknown="what it fills the templates with")

FRAMEWORK = PythonFramework(
    name="smolagents",
    modules=("smolagents",),
    sinks=(
        replace(
            _AGENT,
            calls=("CodeAgent",),
            own_words=(OwnWords(unless_given=("prompt_templates",), system_tokens=1930, user_tokens=3), _OWN_TEMPLATES),
            tool_listing=ToolListing(form="signature", tokens_each=14),
        ),
        replace(
            _AGENT,
            calls=("ToolCallingAgent",),
            own_words=(OwnWords(unless_given=("prompt_templates",), system_tokens=735, user_tokens=3), _OWN_TEMPLATES),
            tool_listing=ToolListing(form="properties", tokens_each=15, is_all=False),
        ),
    ),
    library_tools={
        "DuckDuckGoSearchTool": "web_search",
        "GoogleSearchTool": "web_search",
        "PythonInterpreterTool": "python_interpreter",
        "VisitWebpageTool": "visit_webpage",
        "WebSearchTool": "web_search",
        "WikipediaSearchTool": "wikipedia_search",
    },
    makers=(ToolMaker(calls=("tool",)),),
    own_format=True,
    style=SchemaStyle(
        reader=readers.before_args,
        descriptions=("docstring",),
        uses_pydantic=False,
        finish=(
            steps.inlined({}),
            steps.on_properties(steps.null_and_default_as_nullable),
            steps.everywhere(steps.any_as_a_type),
            steps.everywhere(steps.without_open_items),
            steps.everywhere(steps.only(*_KEYWORDS)),
            steps.required_unless_nullable,
        ),
    ),
)
