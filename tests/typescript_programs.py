"""Programs that pay for their fixed text on every call. They compile and run on the real packages."""

from textwrap import dedent, indent

from samples import prose

TEXTS = f"""\
export const RULES = `You are a support agent.\n{prose(70)}`;
export const LINES: string[] = JSON.parse(process.argv[2] ?? '["Where is parcel 1?", "Where is parcel 2?"]');
"""
OWN = 'import { LINES, RULES } from "./texts.js";\n\n'
CLAUDE = f'import Anthropic from "@anthropic-ai/sdk";\n{OWN}const client = new Anthropic();\n'
OPENAI = f'import OpenAI from "openai";\n{OWN}const client = new OpenAI();\n'
AI = f'import {{ anthropic }} from "@ai-sdk/anthropic";\nimport {{ generateText, type ModelMessage }} from "ai";\n{OWN}'
CLAUDE_MODEL = ('model: "claude-sonnet-4-6"', "max_tokens: 99")
AI_MODEL = 'model: anthropic("claude-sonnet-4-6")'
ASKING = 'messages: [{ role: "user", content: line }]'
MARKER = 'cache_control: { type: "ephemeral" }'
AI_MARKER = 'providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } }'
CLOCK = "The time is ${new Date().toISOString()}."


def looping(start, call, *properties, before="", after=""):
    lines = "".join(f"    {entry},\n" for entry in properties)
    before, after = (indent(dedent(code), "  ") + "\n" if code else "" for code in (before, after))
    return f"{start}for (const line of LINES) {{\n{before}  await {call}({{\n{lines}  }});\n{after}}}\n"


def claude(*properties, start=CLAUDE, **code):
    return looping(start, "client.messages.create", *CLAUDE_MODEL, *properties, **code)


def ai(*properties, start=AI, **code):
    return looping(start, "generateText", AI_MODEL, *properties, **code)


def endless(source):
    return source.replace(
        "for (const line of LINES) {", "while (true) {\n  const line = LINES.shift();\n  if (!line) break;"
    )


TURNS = {
    "before": 'messages.push({ role: "user", content: line });',
    "after": 'messages.push({ role: "assistant", content: "Done." });',
}
CLAUDE_CHAT = endless(
    claude("system: RULES", "messages", start=f"{CLAUDE}const messages: Anthropic.MessageParam[] = [];\n", **TURNS)
)
AI_CHAT = endless(ai("system: RULES", "messages", start=f"{AI}const messages: ModelMessage[] = [];\n", **TURNS))
BLOCK = f'{{ type: "text", text: RULES, {MARKER} }}'
TOOL = '{ name: "find", description: RULES, input_schema: { type: "object" as const } }'

# By name: the program, and what it holds once it is fixed.
PROGRAMS = {
    "claude batch": (claude("system: RULES", ASKING), f"system: [{BLOCK}],"),
    "claude conversation": (CLAUDE_CHAT, f"system: [{BLOCK}], messages, {MARKER},"),
    "claude block": (claude('system: [{ type: "text", text: RULES }]', ASKING), f"system: [{BLOCK}],"),
    "claude shorthand": (
        claude("system", ASKING, start=f"{CLAUDE}const system = RULES;\n"),
        f'system: [{{ type: "text", text: system, {MARKER} }}],',
    ),
    "claude request in a variable": (
        f"""{CLAUDE}for (const line of LINES) {{
          const request = {{ {", ".join(CLAUDE_MODEL)}, system: RULES,
            messages: [{{ role: "user" as const, content: line }}] }};
          await client.messages.create(request);
        }}""",
        'type: "text" as const',
    ),
    "claude wrapper": (
        f"""{CLAUDE}async function ask(system: string, line: string) {{
          return client.messages.create({{ {", ".join(CLAUDE_MODEL)}, system, {ASKING} }});
        }}
        for (const line of LINES) await ask(RULES, line);""",
        f"text: system, {MARKER}",
    ),
    "claude clock": (
        claude(f"system: `{CLOCK}\\n\\n${{RULES}}`", ASKING),
        f'text: `${{RULES}}`, {MARKER} }}, {{ type: "text", text: `{CLOCK}` }}',
    ),
    "claude clock in a variable": (
        claude("system", ASKING, before=f"const system = `{CLOCK}\\n\\n${{RULES}}`;"),
        f"const systemTail = `{CLOCK}`;",
    ),
    "claude document": (
        claude('messages: [{ role: "user", content: `${RULES}\\n\\n${line}` }]'),
        'text: String(line).trim() || "(empty)"',
    ),
    "claude tools alone": (
        claude("tools", ASKING, start=f"{CLAUDE}const tools = [{TOOL}];\n"),
        'cache_control: { type: "ephemeral" as const }',
    ),
    "ai batch": (ai("system: RULES", "prompt: line"), f'system: {{ role: "system", content: RULES, {AI_MARKER} }}'),
    "ai conversation": (AI_CHAT, f"{AI_MARKER} }}, messages, {AI_MARKER}"),
    "ai system message": (
        ai('messages: [{ role: "system", content: RULES }, { role: "user", content: line }]'),
        f'{{ role: "system", content: RULES, {AI_MARKER} }}',
    ),
    "ai clock": (
        ai(f"system: `{CLOCK}\\n\\n${{RULES}}`", "prompt: line"),
        f'{AI_MARKER} }}, {{ role: "system", content: `{CLOCK}` }}]',
    ),
    "ai document": (
        ai("prompt: `${RULES}\\n\\nQuestion: ${line}`"),
        f'messages: [{{ role: "user", content: [{{ type: "text", text: `${{RULES}}`, {AI_MARKER} }}',
    ),
    "ai agent": (
        AI.replace("generateText,", "ToolLoopAgent,")
        + f"const agent = new ToolLoopAgent({{ {AI_MODEL}, instructions: RULES }});\n"
        + "for (const line of LINES) await agent.generate({ prompt: line });\n",
        f'instructions: {{ role: "system", content: RULES, {AI_MARKER} }}',
    ),
    "openai breakpoint": (
        looping(
            OPENAI,
            "client.chat.completions.create",
            'model: "gpt-5.6"',
            'messages: [{ role: "user", content: `${RULES}\\n\\nThe parcel: ${line}` }]',
        ),
        "prompt_cache_breakpoint",
    ),
    "openai clock": (
        looping(
            OPENAI,
            "client.chat.completions.create",
            'model: "gpt-4.1"',
            f'messages: [{{ role: "system", content: `{CLOCK}\\n\\n${{RULES}}` }}, {{ role: "user", content: line }}]',
        ),
        f"`${{RULES}}\\n\\n{CLOCK}`",
    ),
}


def tools(*things):
    schema = '{ type: "object", properties: { id: { type: "string" } } }'
    about = "by its number, with its state, its dates and the people involved"
    listed = "".join(
        f'  {{ name: "find_{thing}", description: "Look up one {thing} {about}.", input_schema: {schema} }},\n'
        for thing in things
    )
    return f"export const tools: Anthropic.Tool[] = [\n{listed}];\n"


THREE_TOOLS = CLAUDE + tools("order", "parcel", "refund")
OPENAI_CALL = ("client.chat.completions.create", 'model: "gpt-5.4"', "messages")
OPENAI_HISTORY = "const messages: OpenAI.ChatCompletionMessageParam[] = "
SYSTEM_MESSAGE = '{ role: "system", content: RULES }'
ADDING_SYSTEM = f"messages.push({SYSTEM_MESSAGE});\n{TURNS['before']}"

# By name: the rule, the program, and what its fix takes out and puts in.
LIGHTER = {
    "deferred tools": (
        "always-on-tools",
        claude("tools", ASKING, start=CLAUDE + tools(*(f"thing_{number}" for number in range(12)))),
        "    tools,",
        "defer_loading: true",
    ),
    "tools in the prompt": (
        "tools-in-prompt",
        claude(
            "system: `You help customers.\\n\\nTools:\\n${JSON.stringify(tools)}`", "tools", ASKING, start=THREE_TOOLS
        ),
        "JSON.stringify",
        "system: `You help customers.`",
    ),
    "system prompt in the question": (
        "repeated-message",
        claude("system: RULES", 'messages: [{ role: "user", content: `${RULES}\\n\\nQuestion: ${line}` }]'),
        "${RULES}",
        "`Question: ${line}`",
    ),
    "system prompt on each turn": (
        "repeated-message",
        looping(f"{OPENAI}{OPENAI_HISTORY}[];\n", *OPENAI_CALL, before=ADDING_SYSTEM),
        f"push({SYSTEM_MESSAGE})",
        f"= [{SYSTEM_MESSAGE}];",
    ),
    "system prompt again on each turn": (
        "repeated-message",
        looping(f"{OPENAI}{OPENAI_HISTORY}[{SYSTEM_MESSAGE}];\n", *OPENAI_CALL, before=ADDING_SYSTEM),
        f"push({SYSTEM_MESSAGE})",
        f"= [{SYSTEM_MESSAGE}];",
    ),
}
