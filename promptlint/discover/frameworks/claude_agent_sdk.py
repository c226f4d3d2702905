"""The Claude Agent SDK."""

from promptlint.discover.frameworks.entry import Framework, SchemaStyle, Sink, ToolMaker

FRAMEWORK = Framework(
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
            more_tools=("mcp_servers", "tools", "allowed_tools"),
        ),
        Sink(
            calls=("AgentDefinition",),
            kind="agent",
            api="anthropic",
            system=("prompt",),
            tools=(),
            more_tools=("tools",),
        ),
        Sink(calls=("create_sdk_mcp_server",), kind="server", tools=("tools", 2)),
    ),
    makers=(
        ToolMaker(
            calls=("tool",), function=(), name=("name", 0), description=("description", 1), schema=("input_schema", 2)
        ),
    ),
    style=SchemaStyle(annotated_text=True, titles="none"),
)
