"""The Claude Agent SDK."""

from promptlint.languages.typescript.framework import Dialect, Maker, ScriptFramework
from promptlint.recognize import claude_code
from promptlint.recognize.framework import Sink

FRAMEWORK = ScriptFramework(
    name="claude-agent-sdk",
    modules=("@anthropic-ai/claude-agent-sdk", "@anthropic-ai/claude-code"),
    provider="anthropic",
    serves=True,
    sinks=(
        Sink(
            calls=("query",),
            kind="agent",
            api="anthropic",
            system=("options.system_prompt", "options.custom_system_prompt", "options.append_system_prompt"),
            user=("prompt",),
            model=("options.model",),
            tools=(),
            toolsets=("options.mcp_servers",),
            more_tools=("options.tools", "options.allowed_tools"),
            own_words=claude_code.OWN_WORDS,
            switches=claude_code.SWITCHES,
            memory=("options.resume", "options.continue"),
        ),
        Sink(calls=("createSdkMcpServer",), kind="server", switches=claude_code.SERVER_SWITCHES),
    ),
    makers=(Maker(calls=("tool",), name=(0,), description=(1,), schema=(2,)),),
    model_aliases=claude_code.MODEL_ALIASES,
    zod3=Dialect(refers=True),
)
