"""The rules that rest on what code does, on TypeScript. tests/differential compiles and runs the fixed programs."""

import json

import pytest
from typescript_programs import ASKING, CLAUDE, LIGHTER, OPENAI, TEXTS, TURNS, claude, looping, tools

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
