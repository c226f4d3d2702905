"""The rules that rest on what code does, on TypeScript. tests/differential compiles and runs the fixed programs."""

import json

import pytest
from samples import prose
from typescript_programs import (
    ASKING,
    BLOCK,
    CLAUDE,
    CLAUDE_CHAT,
    CLOCK,
    LIGHTER,
    MARKER,
    OPENAI,
    TEXTS,
    TURNS,
    claude,
    looping,
    tools,
)

PACKAGES = {"@anthropic-ai/sdk": "^1.0.0", "openai": "^7.0.0", "zod": "^4.1.0"}
PROJECT = {"texts.ts": TEXTS, "package.json": json.dumps({"dependencies": PACKAGES})}


def findings(scratch, rule, source, more=None):
    scratch.write(PROJECT | {"main.ts": source} | (more or {}))
    out = scratch.run("--select", rule, "--show-hints", "--output-format", "json").out
    return [finding["message"] for finding in json.loads(out)["findings"]]


def agent(after, before=""):
    return f"""{CLAUDE}{tools("order", "parcel", "refund")}{before}
        export async function answer() {{
          const messages = [];
          const reply = await client.messages.create({{ model: "claude-sonnet-4-6", tools, messages }});
          {after}
        }}"""


def each_call(body):
    return f'for (const block of reply.content) {{ if (block.type !== "tool_use") continue; {body} }}'


IFS = 'if (block.name === "find_order") order(block.input); else if (block.name === "find_parcel") go(block.input.id);'
CASES = 'case "find_order": return order(input); case "find_parcel": return parcel(input);'
RUN = "function run(name, input) {{ switch (name) {{ " + CASES + " {} }} {} }}"
CALL_RUN = each_call("messages.push({ role: 'user', content: run(block.name, block.input) });")
TABLE = "const handlers = { find_order: order, find_parcel: parcel };"


@pytest.mark.parametrize(
    ("after", "before"),
    [
        (each_call(IFS), ""),
        ('messages.push({ role: "assistant", content: reply.content });' + each_call(IFS), ""),
        (each_call(IFS + "else throw new Error(`Unknown tool ${block.name}`);"), ""),
        (CALL_RUN, RUN.format('default: return "Unknown tool: " + name;', "")),
        (CALL_RUN, RUN.format("", 'throw new Error("No such tool");')),
        (each_call("handlers[block.name](block.input);"), TABLE),
        (each_call("const run = handlers[block.name]; if (!run) continue; else run(block.input);"), TABLE),
        (each_call("const run = handlers[block.name]; if (!run) throw Error('Unknown'); run(block.input);"), TABLE),
        (
            f"reply.content.filter((b) => b.id).map(({{ name, input }}) => {{ switch (name) {{ {CASES} }} }});",
            "",
        ),
    ],
)
def test_a_tool_without_a_branch_is_unused(scratch, after, before):
    [message] = findings(scratch, "unused-tool", agent(after, before))
    assert message.startswith("`find_refund` is")


@pytest.mark.parametrize(
    ("after", "before"),
    [
        (each_call(IFS + 'else if (block.name === "find_refund") refund();'), ""),
        (each_call(IFS + "else refund();"), ""),
        (each_call(IFS + "remote(block.name);"), ""),
        (each_call(IFS + "remote(block.input);"), ""),
        (each_call(IFS + "remote(block);"), ""),
        (each_call('if (block.name === "find_order" || block.name === "find_parcel") continue; refund();'), ""),
        (each_call('if (block.name !== "find_order" && block.name !== "find_parcel") refund();'), ""),
        (
            each_call(
                'let said = "refunded"; if (block.name === "find_order" || block.name === "find_parcel") said = "";'
            ),
            "",
        ),
        (each_call(IFS) + "return reply;", ""),
        (each_call(IFS) + "seen = reply;", "export let seen;"),
        (each_call(IFS) + "messages.push(reply); save(messages);", ""),
        (CALL_RUN, RUN.format("default: return refund();", "")),
        (CALL_RUN, RUN.format("", "return refund();")),
        (each_call("handlers[block.name](block.input);"), f"{TABLE} handlers.find_refund = refund;"),
        (each_call("handlers[block.name](block.input);"), f"{TABLE} handlers[key] = refund;"),
        (each_call("handlers[block.name](block.input);"), f"export {TABLE}"),
        (each_call("(handlers[block.name] ?? refund)();"), TABLE),
        (each_call("const run = handlers[block.name]; if (run) run(); else refund();"), TABLE),
        ("console.log(reply.content);", ""),
    ],
)
def test_a_tool_that_may_be_handled_is_not_unused(scratch, after, before):
    assert findings(scratch, "unused-tool", agent(after, before)) == []


def test_a_reply_is_followed_into_other_files(scratch):
    source = agent("return reply;")
    caller = f'import {{ answer }} from "./main";\nconst reply = await answer();\n{each_call(IFS)}'
    assert len(findings(scratch, "unused-tool", source, {"caller.ts": caller})) == 1
    assert not findings(
        scratch, "unused-tool", source, {"route.ts": 'import { answer } from "./main"; app.use(answer);'}
    )


def test_tools_are_unused_if_only_the_text_is_read(scratch):
    [message] = findings(scratch, "unused-tool", agent("return reply.content[0].text;"))
    assert "nothing reads" in message


@pytest.mark.parametrize("name", LIGHTER)
def test_a_fix_lightens_the_request(scratch, name):
    rule, source, gone, added = LIGHTER[name]
    assert findings(scratch, rule, source)
    said = scratch.run("--select", rule, "--fix", "--unsafe-fixes", "--show-hints").out
    fixed = (scratch.path / "main.ts").read_text()
    assert (gone in source, gone in fixed, added in fixed) == (True, False, True), fixed + said


def chat(before, after=""):
    start = f"{OPENAI}const messages = [];\n"
    return looping(start, "client.chat.completions.create", 'model: "gpt-5.4"', "messages", before=before, after=after)


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        ('messages.push({ role: "user", content: `${line} So far: ${JSON.stringify(messages)}` });', "", 1),
        ('messages.push({ role: "system", content: RULES });', "", 1),
        ('messages.push({ role: "system", content: RULES });', "messages.pop();", 0),
        ('if (first) messages.push({ role: "system", content: RULES });', "", 0),
        ('messages.push({ role: "system", content: `It is ${line}` });', "", 0),
    ],
)
def test_repeated_messages(scratch, before, after, count):
    assert len(findings(scratch, "repeated-message", chat(before, after))) == count


def test_an_untyped_history_is_not_given_a_first_message(scratch):
    source = chat('messages.push({ role: "system", content: RULES });')
    scratch.write(PROJECT | {"main.ts": source})
    assert scratch.run("--select", "repeated-message", "--diff", "--unsafe-fixes").out == ""


def test_markers_that_pile_up(scratch):
    block = '{ type: "text", text: line, cache_control: { type: "ephemeral" } }'
    turn = f'messages.push({{ role: "user", content: [{block}] }});'
    source = claude("system: RULES", "messages", start=f"{CLAUDE}const messages = [];\n", before=turn)
    assert findings(scratch, "ineffective-cache", source)


def test_a_conversation_over_a_list_has_its_history_cached(scratch):
    source = claude("system: RULES", "messages", start=f"{CLAUDE}const messages = [];\n", **TURNS)
    scratch.write(PROJECT | {"main.ts": source})
    scratch.run("--fix", "--unsafe-fixes")
    assert (scratch.path / "main.ts").read_text().count("cache_control") == 2


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("function f() {\n  go();\n", "a `}` is missing"),
        ("go(1, [2];\n", "a `)` is missing"),
        ("go();\n}\n", "nothing opens this `}`"),
        ("<<<<<<< HEAD\ngo();\n=======\nstop();\n>>>>>>> other\n", "it has a merge conflict"),
        ("interface Box<in out T> { value: T }\n", None),
        ("type A<in out T> = T;\nconst sample = `\n<<<<<<< HEAD\n`;\n", None),
    ],
)
def test_only_a_sure_syntax_error_is_reported(scratch, code, reason):
    found = findings(scratch, "unreadable-file", claude("system: RULES", ASKING) + code)
    assert found == ([f"this file was not checked: {reason}"] if reason else [])


def system(text):
    return claude(f"system: `{text}`", ASKING)


def served(*definitions):
    head = 'import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";\nimport { z } from "zod";\n'
    calls = "".join(f"server.tool({definition}, run);\n" for definition in definitions)
    return f'{head}const server = new McpServer({{ name: "shop" }});\n{calls}'


SHOTS = "".join(f"\n<example>\n{prose(6 + number)}\n</example>" for number in range(5))
JSON_BY_PROSE = 'Respond only with valid JSON in this format: {"state": "late", "days": 2}. Do not add any other text.'
WASTE = {
    "cache-buster": claude(f'system: [{{ type: "text", text: `{CLOCK}\\n${{RULES}}`, {MARKER} }}]', ASKING),
    "duplicate-tool": claude("tools", ASKING, start=CLAUDE + tools("order", "order")),
    "filler-text": system("It is important to note that refunds take days.\nI would like you to ask in order to know."),
    "heavy-examples": system(f"You are a support agent.\n## Examples{SHOTS}"),
    "invalid-tool": claude('tools: [{ name: "find order", description: "Finds it.", input_schema: {} }]', ASKING),
    "json-by-prose": system(f"You are a support agent. {JSON_BY_PROSE}"),
    "late-fixed-text": claude('messages: [{ role: "user", content: `Page: ${line}\\n\\n${RULES}` }]'),
    "over-budget": system("${RULES}"),
    "oversized-prompt": system("${RULES}"),
    "oversized-tool": served(f'"find", `{prose(60)}`, {{}}'),
    "prompt-whitespace": system("You are a support agent." + "\n\n\n\n                Be brief.    " * 40),
    "redundant-description": served('"find", "Finds it.", { order_id: z.string().describe("The order id") }'),
    "repeated-text": system(f"{prose(9)}\n\n{prose(9)}"),
    "repeated-tool-text": served(*(f'"get_{name}", `Gets one {name}. {prose(4)}`, {{}}' for name in ("a", "b", "c"))),
    "unbounded-history": CLAUDE_CHAT,
    "uncached-prefix": system("${RULES}"),
    "unused-suppression": f"// promptlint: ignore[oversized-tool]\n{system('Be brief.')}",
    "verbose-json": claude('messages: [{ role: "user", content: `Rows: ${JSON.stringify(rows, null, 2)}` }]'),
    "verbose-parameter-description": served(f'"find", "Finds it.", {{ id: z.string().describe(`{prose(12)}`) }}'),
    "verbose-tool-description": served(f'"find", `{prose(25)}`, {{}}'),
}


@pytest.mark.parametrize("rule", WASTE)
def test_a_rule_fires(scratch, rule):
    scratch.write(PROJECT | {"main.ts": WASTE[rule], "promptlint.toml": "budgets.prompt = 1000"})
    selected = f"{rule},oversized-tool" if rule == "unused-suppression" else rule
    assert f"[{rule}]" in scratch.run("--select", selected, "--show-hints").out


@pytest.mark.parametrize(
    ("rule", "after"),
    [("cost-growth", claude("system: RULES", ASKING)), ("token-growth", system("${RULES}\n${RULES}"))],
)
def test_growth_since_a_commit(scratch, rule, after):
    scratch.write(PROJECT | {"main.ts": claude(f"system: [{BLOCK}]", ASKING)})
    for command in (["init"], ["add", "."], ["commit", "-m", "cached"]):
        scratch.git(*command, check=True)
    assert scratch.run("--since", "HEAD").code == 0
    scratch.write({"main.ts": after})
    assert f"[{rule}]" in scratch.run("--since", "HEAD", "--select", rule).out
