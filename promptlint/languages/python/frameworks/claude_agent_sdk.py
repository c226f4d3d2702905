"""The Claude Agent SDK."""

from promptlint.languages.python.framework import PythonFramework, SchemaStyle, ToolsetMaker
from promptlint.recognize import claude_code
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import Run
from promptlint.recognize.framework import Sink, ToolMaker

FRAMEWORK = PythonFramework(
    name="claude-agent-sdk",
    modules=("claude_agent_sdk", "claude_code_sdk"),
    provider="anthropic",
    serves=True,
    sinks=(
        Sink(
            calls=("ClaudeAgentOptions", "ClaudeCodeOptions"),
            kind="agent",
            api="anthropic",
            system=("system_prompt", "append_system_prompt"),
            tools=(),
            toolsets=("mcp_servers",),
            more_tools=("tools", "allowed_tools"),
            output=("output_format",),
            own_words=claude_code.OWN_WORDS,
            switches=claude_code.SWITCHES,
            runs=(
                Run(methods=("query",), agent=("options",), messages=("prompt",)),
                Run(methods=("query", "connect"), messages=("prompt", 0)),
            ),
            holders=("ClaudeSDKClient",),
            memory=("resume", "continue_conversation"),
        ),
        Sink(
            calls=("AgentDefinition",),
            kind="agent",
            api="anthropic",
            system=("prompt",),
            tools=(),
            more_tools=("tools",),
            own_words=claude_code.OWN_WORDS,
            switches=claude_code.SWITCHES,
        ),
        Sink(
            calls=("create_sdk_mcp_server",),
            kind="server",
            tools=("tools", 2),
            switches=claude_code.SERVER_SWITCHES,
        ),
    ),
    makers=(
        ToolMaker(
            calls=("tool",), function=(), name=("name", 0), description=("description", 1), schema=("input_schema", 2)
        ),
    ),
    model_aliases=claude_code.MODEL_ALIASES,
    toolsets=(ToolsetMaker("create_sdk_mcp_server", ("tools", 2)),),
    style=SchemaStyle(
        descriptions=("annotated",),
        uses_pydantic=False,
        finish=(
            steps.inlined({}),
            steps.everywhere(steps.null_dropped),
            steps.everywhere(steps.without_open_items),
            steps.everywhere(steps.only("type", "properties", "required", "items", "anyOf", "description")),
            steps.everywhere(steps.string_if_untyped),
        ),
    ),
)
