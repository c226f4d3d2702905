"""CrewAI."""

from promptlint.languages.python.framework import Chains, PythonFramework, Release, SchemaStyle
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import OutputStyle, OwnWords, Run, same_names
from promptlint.recognize.framework import Configuration, Sink, Starts, ToolMaker
from promptlint.recognize.switch_entries import CacheSetting, DeferSetting, Offer, Switches

_PERSONA = ("role", "backstory", "goal")
_MORE_TOOLS = ("allow_delegation", "allow_code_execution", "mcps", "apps")
_FILES = {"agents_config": "config/agents.yaml", "tasks_config": "config/tasks.yaml"}
_DEFAULT_MODEL = "gpt-6-luna"

# Only its own provider for Anthropic's API does either.
_NATIVE_CLAUDE = "^(?:anthropic/)?claude"
_SWITCHES = Switches(
    caching=(CacheSetting(marks=("system", "request"), when_model=_NATIVE_CLAUDE),),
    deferring=(DeferSetting(path="tool_search", when_model=_NATIVE_CLAUDE),),
    defer_offers=(
        Offer(argument="tool_search", code="True", calls=("LLM",), when_model=_NATIVE_CLAUDE, needs=("crewai", "1.15")),
    ),
)

FRAMEWORK = PythonFramework(
    name="crewai",
    modules=("crewai", "crewai_tools"),
    sinks=(
        Sink(
            calls=("Agent",),
            kind="agent",
            system=_PERSONA,
            placeholders=True,
            more_tools=_MORE_TOOLS,
            model=("llm",),
            default_model=_DEFAULT_MODEL,
            switches=_SWITCHES,
            output=("response_format",),
            own_words=(OwnWords(system_tokens=9),),
            configuration=Configuration("config", _FILES),
            runs=(
                Run(
                    methods=("kickoff", "kickoff_async"),
                    messages=("messages", 0),
                    settings=same_names("response_format"),
                ),
            ),
            requires=("goal", "backstory"),
        ),
        Sink(
            calls=("Task", "ConditionalTask"),
            kind="agent",
            system=tuple(f"agent.{key}" for key in _PERSONA),
            user=("description", "expected_output"),
            placeholders=True,
            starts=Starts(("kickoff", "kickoff_async", "akickoff"), inputs=("inputs", 0), members=("tasks",)),
            tools=("tools", "agent.tools"),
            takes_first_tools=True,
            more_tools=tuple(f"agent.{key}" for key in _MORE_TOOLS),
            model=("agent.llm",),
            default_model=_DEFAULT_MODEL,
            switches=_SWITCHES,
            output=("output_pydantic", "output_json", "response_model"),
            output_styles=(
                OutputStyle(
                    finish=(steps.openai_strict,), restated=(steps.openai_strict, steps.inlined({})), tokens=80
                ),
            ),
            own_words=(OwnWords(system_tokens=7, user_tokens=24, unknown="the results of earlier tasks"),),
            configuration=Configuration("config", _FILES, part="agent"),
        ),
    ),
    chains=Chains(
        models=r"\.LLM$",
        sink=Sink(calls=(), messages=(0,), model=("llm",), output=("llm.response_format",), has_tool_loop=False),
        run_methods=("call", "acall"),
        input=("messages", 0),
        run_settings={"tools": ("tools", 1)},
    ),
    model_stores=(("environ", "MODEL"), ("environ", "MODEL_NAME"), ("environ", "OPENAI_MODEL_NAME")),
    library_tools={
        "BraveSearchTool": "Brave Search",
        "CSVSearchTool": "Search a CSV's content",
        "DirectoryReadTool": "List files in directory",
        "DirectorySearchTool": "Search a directory's content",
        "FileReadTool": "Read a file's content",
        "FileWriterTool": "File Writer Tool",
        "GithubSearchTool": "Search a github repo's content",
        "PDFSearchTool": "Search a PDF's content",
        "ScrapeWebsiteTool": "Read website content",
        "SerperDevTool": "Search the internet with Serper",
        "TXTSearchTool": "Search a txt's content",
        "TavilySearchTool": "Tavily Search",
        "WebsiteSearchTool": "Search in a specific website",
    },
    makers=(ToolMaker(calls=("tool",), schema=("args_schema",)),),
    system_keys=("backstory",),
    style=SchemaStyle(
        raw_docstring=True,
        finish=(
            steps.everywhere(steps.bare_reference),
            steps.everywhere(steps.all_required),
            steps.inlined({"type": "object"}),
            steps.without("title", "description"),
            steps.everywhere(steps.without_uncommon_format),
        ),
        strict=True,
        snake_case_names=True,
    ),
    distributions=("crewai",),
    releases=(Release("1.9", {"snake_case_names": False}),),
    versions_by_import={"crewai_tools.BaseTool": "<1"},
)
