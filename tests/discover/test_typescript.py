"""What is found in TypeScript and JavaScript."""

import subprocess
import sys
from pathlib import Path

import pytest
from discovering import PERSONA, inventory_of, prompts_of, request_of, system_of

CLIENT = 'import Anthropic from "@anthropic-ai/sdk";\nconst client = new Anthropic();\n'
ZOD = {"package.json": '{"dependencies": {"zod": "^4.1.0"}}'}
Z = 'import { z } from "zod";\n'
CITY = 'z.object({ city: z.string().describe("Its name") })'


def call(system, messages="[]"):
    return f'client.messages.create({{ model: "claude-sonnet-4-6", system: {system}, messages: {messages} }});\n'


def tools_of(scratch, files):
    return {tool.name: tool for tool in inventory_of(scratch, ZOD | files).tools}


@pytest.mark.parametrize(
    ("before", "system", "sent"),
    [
        ("", r'"Be\tbrief \u00e9\u{1F600}\ud83d\ude00"', "Be\tbrief é😀😀"),
        ("// ünï 😀\nconst n = 3;", "`Use ${n} wörds, ${who}.`", "Use 3 wörds, ?."),
        ('let a = "One."; a += " Two."; if (x) a += " Three.";', "a", "One. Two.?"),
        ('const a = ["One."]; a.push("Two.");', 'a.join("\\n")', "One.\nTwo."),
        ('const f = (a, { b = "two" } = {}) => `${a} ${b}`;', 'f("one")', "one two"),
        ('function f(a) { if (a === "x") return "Long"; return "Short" }', 'f("x")', "Long"),
        ('const t = "Hi {who}, {who}.";', 't.replace("{who}", "Al")', "Hi Al, {who}."),
        ('const t = "Hi {who}, {who}.";', "t.replace(/\\{who\\}/g, name)", "Hi ?, ?."),
        ("", "dedent`\n    One\n      two\n  `", "One\n  two"),
        ("", "String.raw`a\\nb`", "a\\nb"),
        ('enum Tone { Dry = "Be dry." }', "Tone.Dry", "Be dry."),
        ('const o = { a: { b: "Deep" } } as const; const { a: { b } } = o;', "b!", "Deep"),
        ('class A { p = "Base"; get q() { return this.p } } class B extends A { p = "Own" }', "new B().q", "Own"),
        ("class A { constructor(private p: string) {} }", 'new A("Given").p', "Given"),
        ("", '["a", "b"].map((x) => `- ${x}`).join(" ")', "- a - b"),
        ("", '["a", false && "b", null].filter(Boolean).join()', "a"),
        ("", "JSON.stringify({ a: [1] })", '{"a":[1]}'),
        ('const a = "Outer"; { const a = "Inner"; }', "a", "Outer"),
        ("", '`a\n\n  b`.split("\\n").map((x) => x.trim()).filter((x) => x.length > 0).join(" ")', "a b"),
        ("", " + ".join(['"a"'] * 900), "a" * 900),
        ("const a = `x${b}`, b = `y${a}`; function f() { return f() }", "a + f()", "xy??"),
    ],
)
def test_values(scratch, before, system, sent):
    assert system_of(request_of(scratch, {"a.ts": f"{CLIENT}{before}\n{call(system)}"})) == sent


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"p.ts": "export const P = TEXT;"}, 'import { P } from "./p.js";'),
        (
            {"p/index.ts": 'export * from "./q";', "p/q.ts": "const Q = TEXT; export { Q as P };"},
            'import { P } from "./p";',
        ),
        ({"p.mjs": "export default TEXT;"}, 'import P from "./p.mjs";'),
        ({"p.js": "module.exports = { P: TEXT };"}, 'const { P } = require("./p");'),
        ({"p.js": "exports.P = void 0;\nexports.P = TEXT;"}, 'const p = require("./p"), P = p.P;'),
        ({"p.json": '{"P": TEXT}'}, 'import all from "./p.json"; const P = all.P;'),
        (
            {
                "lib/p.ts": "export const P = TEXT;",
                "tsconfig.json": '{"extends": "./base"}',
                "base.json": '{ // Aliases.\n "compilerOptions": {"paths": {"$lib/*": ["lib/*"],},}}',
            },
            'import { P } from "$lib/p";',
        ),
        (
            {
                "shared/src/index.ts": "export const P = TEXT;",
                "shared/package.json": '{"name": "@a/b", "main": "dist/index.js"}',
            },
            'import { P } from "@a/b";',
        ),
    ],
)
def test_imports(scratch, files, line):
    files = {path: text.replace("TEXT", f'"{PERSONA}"') for path, text in files.items()}
    assert system_of(request_of(scratch, files | {"a.ts": f"{CLIENT}{line}\n{call('P')}"})) == PERSONA


def test_a_prompt_can_be_read_from_a_file(scratch):
    system = 'fs.readFileSync(path.join(__dirname, "text", "shop.md"), "utf8")'
    assert system_of(request_of(scratch, {"text/shop.md": PERSONA, "a.js": CLIENT + call(system)})) == PERSONA


def test_a_file_as_windows_saves_it_gives_the_same(scratch):
    code = CLIENT + call("`One\ntwo`")
    assert system_of(request_of(scratch, {"A.TS": "\ufeff" + code.replace("\n", "\r\n")})) == "One\ntwo"


def test_a_nul_in_a_text_is_a_character_like_any_other(scratch):
    assert system_of(request_of(scratch, {"a.ts": CLIENT + call("`One\0two`")})) == "One\0two"


def test_each_caller_of_a_wrapper_is_a_request(scratch):
    files = {
        "llm.ts": f"{CLIENT}export function ask({{ rules }}) {{ return {call('rules')} }}",
        "a.ts": f'import {{ ask }} from "./llm";\nask({{ rules: "{PERSONA}" }});\n'
        f'ask({{ rules: "Answer in French only." }});',
    }
    requests = inventory_of(scratch, files).requests
    assert [system_of(request) for request in requests] == [PERSONA, "Answer in French only."]
    assert all(request.span.path.endswith("a.ts") and request.sent_at for request in requests)


@pytest.mark.parametrize(
    ("factory", "made"),
    [
        ("return (rules) => SEND", 'const ask = make("claude-haiku-4-5")'),
        ("async function send(rules) { SEND } return send", 'const ask = make("claude-haiku-4-5")'),
        ("return { ask(rules) { SEND } }", 'const { ask } = make("claude-haiku-4-5")'),
        ("", 'const model = "claude-haiku-4-5", ask = traceable(async (rules) => SEND)'),
    ],
)
def test_a_wrapper_that_a_call_returns_is_followed(scratch, factory, made):
    code = f'{CLIENT}function make(model) {{ {factory} }}\n{made};\nask("{PERSONA}");'
    code = code.replace("SEND", "client.messages.create({ model, system: rules, messages })")
    request = request_of(scratch, {"a.ts": code})
    assert (request.model, system_of(request), request.span.line) == ("claude-haiku-4-5", PERSONA, 5)


@pytest.mark.parametrize(
    ("imported", "package", "agent", "run"),
    [
        ("Agent", "@openai/agents", "new Agent({ instructions: P })", "run(helper, ASKED)"),
        ("Agent", "@mastra/core/agent", "new Agent({ instructions: P })", "helper.generate(ASKED)"),
        ("ToolLoopAgent", "ai", "new ToolLoopAgent({ instructions: P })", "helper.stream({ prompt: ASKED })"),
        (
            "createAgent",
            "langchain",
            "createAgent({ systemPrompt: P })",
            'helper.invoke({ messages: [{ role: "user", content: ASKED }] })',
        ),
    ],
)
def test_what_an_agent_is_run_on_is_counted(scratch, imported, package, agent, run):
    run = run.replace("ASKED", "`Sum up: ${page}`")
    files = {
        "a.ts": f'import {{ {imported} }} from "{package}";\nconst P = "{PERSONA}";\nexport const helper = {agent};',
        "b.ts": f'import {{ helper }} from "./a";\nfor (const page of pages) {run};',
    }
    request = request_of(scratch, files)
    assert [text.literal for message in request.messages for text in message.blocks] == ["Sum up: "]
    assert request.repetition.kind == "batch"


@pytest.mark.parametrize(
    ("imported", "package", "code"),
    [
        ("tool", "ai", "const all = { weather: tool({ description: D, inputSchema: S }) };"),
        ("tool", "ai", "const make = () => tool({ description: D, inputSchema: S }); const all = { weather: make() };"),
        ("tool as t", "@langchain/core/tools", 't(run, { name: "weather", description: D, schema: S });'),
        (
            "DynamicStructuredTool",
            "langchain/tools",
            'new DynamicStructuredTool({ name: "weather", description: D, schema: S });',
        ),
        ("createTool", "@mastra/core/tools", 'createTool({ id: "weather", description: D, inputSchema: S });'),
        ("tool", "@openai/agents", 'tool({ name: "weather", description: D, parameters: S });'),
        ("tool", "@anthropic-ai/claude-agent-sdk", 'tool("weather", D, S.shape, run);'),
        (
            "betaZodTool",
            "@anthropic-ai/sdk/helpers/beta/zod",
            'betaZodTool({ name: "weather", description: D, inputSchema: S });',
        ),
        ("zodFunction", "openai/helpers/zod", 'zodFunction({ name: "weather", description: D, parameters: S });'),
        ("FastMCP", "fastmcp", 'new FastMCP({}).addTool({ name: "weather", description: D, parameters: S });'),
        ("McpServer", "@modelcontextprotocol/sdk/server/mcp.js", 'new McpServer({}).tool("weather", D, S.shape, run);'),
        (
            "McpServer",
            "@modelcontextprotocol/server",
            'new McpServer({}).registerTool("weather", { description: D, inputSchema: S }, run);',
        ),
        ("x", "y", 'export const add = (server) => server.tool("weather", D, { ...S.shape }, run);'),
        ("x", "y", 'const tools = [{ name: "weather", description: D, inputSchema: z.toJSONSchema(S) }];'),
        ("Tool", "y", 'Tool.define("weather", { description: D, parameters: S, execute });'),
        (
            "x",
            "y",
            'const tool = (name, description, schema) => ({name, description, schema}); tool("weather", D, S);',
        ),
        (
            "x",
            "y",
            'const tool = {name: "weather", add: function () { add({name: this.name, description: D, schema: S}) }};',
        ),
        ("x", "y", 'class WeatherTool { name = "weather"; description = D; schema = S; }'),
        ("x", "y", 'class WeatherTool { name = given; description = D; schema = S } WeatherTool.toolName = "weather";'),
        ("x", "y", 'const tool = { method: "weather", name: "The Weather", description: D, parameters: S };'),
        ("x", "y", "const toolDefinitions = { weather: { description: D, parameters: S } };"),
        ("x", "y", "const tool = (it) => it, all = { weather: tool({ description: D, parameters: S, execute }) };"),
        ("x", "y", 'const T = S.describe(D), tool = { name: "weather", description: T.description, schema: T };'),
    ],
)
def test_tools(scratch, imported, package, code):
    head = f'{Z}import {{ {imported} }} from "{package}";\nconst D = "Tells the weather.", S = {CITY};\n'
    [(name, tool)] = tools_of(scratch, {"a.ts": head + code}).items()
    assert (name, tool.description.literal) == ("weather", "Tells the weather.")
    assert tool.input_schema["properties"] == {"city": {"type": "string", "description": "Its name"}}


def test_a_tool_takes_its_name_from_a_key_in_another_file(scratch):
    files = {
        "w.ts": f'{Z}import {{ tool }} from "ai";\n'
        f'export const w = tool({{ description: "Tells it.", inputSchema: {CITY} }});',
        "a.ts": 'import { generateText } from "ai";\nimport { anthropic } from "@ai-sdk/anthropic";\n'
        'import { w } from "./w";\ngenerateText({ model: anthropic("claude-haiku-4-5"), '
        "tools: { weather: w }, prompt });",
    }
    assert list(tools_of(scratch, files)) == ["weather"]
    request = request_of(scratch, files)
    assert (request.model, [tool.name for tool in request.tools]) == ("claude-haiku-4-5", ["weather"])


def test_what_zod_generates_gets_no_advice_that_cannot_be_followed(scratch):
    tools = "".join(f'server.tool("get_{n}", "Gets a city.", {{ id: z.string() }}, run);' for n in range(9))
    scratch.write(ZOD | {"a.ts": Z + tools})
    out = scratch.run("--show-hints").out
    assert "9 tools" in out
    assert "redundant-schema" not in out


@pytest.mark.parametrize(
    ("schema", "properties"),
    [
        ("flag ? z.object({ a: z.number(), b: z.number() }) : z.object({ a: z.number() })", {"a": {"type": "number"}}),
        ('z.object({ a: z.enum(flag ? ["x", "y"] : ["x"]) })', {"a": {"type": "string", "enum": ["x"]}}),
    ],
)
def test_of_two_types_the_lighter_is_a_lower_bound(scratch, schema, properties):
    code = f'{Z}server.registerTool("add", {{ description: "Adds it.", inputSchema: {schema} }}, run);'
    tool = tools_of(scratch, {"a.ts": code})["add"]
    assert (tool.input_schema["properties"], tool.partial) == (properties, True)


def test_the_key_in_a_request_replaces_a_guessed_name(scratch):
    code = f"""{Z}import {{ tool, generateText }} from "ai";
        const all = [tool({{ description: "Tells it.", inputSchema: {CITY} }})];
        function first() {{ return tool({{ description: "Tells more.", inputSchema: {CITY} }}) }}
        const pick = (makers) => makers[0]();
        generateText({{ model, prompt, tools: {{ weather: pick([first]) }} }});"""
    assert list(tools_of(scratch, {"a.ts": code})) == ["weather"]


def test_a_tool_stays_where_it_is_made_unless_its_whole_definition_is_elsewhere(scratch):
    lines = [
        Z + 'import { tool } from "ai";',
        'const about = { name: "near", description: "Tells it." };',
        f'const whole = {{ description: "Tells more.", inputSchema: {CITY}, execute }};',
        f"const tools = {{ near: tool({{ description: about.description, inputSchema: {CITY} }}), far: tool(whole) }};",
        'import { generateText } from "ai"; generateText({ model, prompt, tools });',
    ]
    found = tools_of(scratch, {"a.ts": "\n".join(lines)})
    assert {name: tool.span.line for name, tool in found.items()} == {"near": 5, "far": 4}


def test_a_tool_whose_name_is_in_a_table_stands_where_it_is_described(scratch):
    lines = [
        'const NAMES = { near: "near", far: "far" };',
        "const add = (name, config) => server.registerTool(name, { ...config }, run);",
        'add(NAMES.near, { description: "Tells it.", inputSchema: {} });',
        'add(NAMES.far, { description: "Tells more.", inputSchema: {} });',
    ]
    found = tools_of(scratch, {"a.ts": "\n".join(lines)})
    assert {name: tool.span.line for name, tool in found.items()} == {"near": 3, "far": 4}


def test_a_tool_may_take_its_schema_from_another(scratch):
    code = f"""{Z}const near = {{ name: "near", description: "Tells it.", inputSchema: {CITY} }};
        const far = {{ ...near, name: "far", description: "Tells more." }};"""
    assert list(tools_of(scratch, {"a.ts": code})["far"].input_schema["properties"]) == ["city"]


def test_a_converter_does_not_make_a_system_prompt_of_a_user_message(scratch):
    code = f"""
        const ask = (short) => (short ? {{ role: "user", content: "{PERSONA}" }} : {{ role: "user", content: other }});
        const convert = (one) => (one.role === "system" ? {{ role: "system", content: one.content }} : one);
        openai.chat.completions.create({{ model: "gpt-5", messages: [ask(flag)].map(convert) }});
    """
    assert request_of(scratch, {"a.ts": code}).system == ()


def test_tools_registered_in_a_loop_or_by_a_helper_join_their_server(scratch):
    code = """
        import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
        const server = new McpServer({ name: "shop" }, { instructions: "Look an order up before you change it." });
        for (const what of ["order", "part"]) server.tool(`get_${what}`, `Gets one ${what}.`, run);
        const add = (name, description) => server.registerTool(name, { description }, run);
        add("refund", "Pays an order back.");
    """
    request = request_of(scratch, {"a.ts": code})
    assert [tool.name for tool in request.tools] == ["get_order", "get_part", "refund"]
    assert (request.kind, request.name, system_of(request)) == (
        "server",
        "shop",
        "Look an order up before you change it.",
    )


@pytest.mark.parametrize(
    "code",
    [
        'openai.chat.completions.create({ model: "gpt-5", messages: [{ role: "system", content: P }] });',
        'openai.responses.create({ model: "gpt-5", instructions: P, input });',
        'ai.models.generateContent({ model: "gemini-2.5-pro", contents, config: { systemInstruction: P } });',
        'const ai_1 = require("ai"); (0, ai_1.streamText)({ model, system: P, messages });',
        'import { Agent } from "@mastra/core/agent"; new Agent({ name: "a", instructions: () => P });',
        'import { Agent } from "@openai/agents"; new Agent({ name: "a", instructions: P });',
        'import { createAgent } from "langchain"; createAgent({ model, systemPrompt: P });',
        'import { ChatOpenAI } from "@langchain/openai"; new ChatOpenAI({}).invoke([new SystemMessage(P)]);',
        'import { query } from "@anthropic-ai/claude-agent-sdk"; query({ prompt, options: { systemPrompt: P } });',
        'fetch(url, { body: JSON.stringify({ model: "gpt-5", messages: [{ role: "system", content: P }] }) });',
    ],
)
def test_requests(scratch, code):
    assert system_of(request_of(scratch, {"a.ts": f'const P = "{PERSONA}";\n{code}'})) == PERSONA


@pytest.mark.parametrize(
    ("code", "timing"),
    [
        ("export function POST() { CALL }", ("call", "clock")),
        ("export function ask() { const now = Date.now(); for (;;) { SENT } }", ("conversation", "clock")),
        ("const now = new Date().toISOString(); export function ask() { SENT }", ("process", "clock")),
        ('export function ask() { const now = new Date().toISOString().split("T")[0]; SENT }', ("call", "date")),
        ("const id = () => crypto.randomUUID(); export function ask() { const now = id(); SENT }", ("call", "random")),
        ("export function ask(at) { const now = new Date(at).toISOString(); SENT }", ("unknown", "other")),
        ("for (const now of rows) { SENT }", ("call", "item")),
    ],
)
def test_lifetimes(scratch, code, timing):
    code = code.replace("CALL", call("`At ${new Date().toISOString()}.`")).replace("SENT", call("`At ${now}.`"))
    [hole] = request_of(scratch, {"a.ts": CLIENT + code}).system[0].holes
    assert (hole.lifetime, hole.cause) == timing


@pytest.mark.parametrize(
    ("loop", "sent", "expected"),
    [
        ("while (true) { BODY }", "messages", ("nothing", None, None)),
        ("for (let turn = 0; turn < 5; turn++) { BODY }", "messages", ("nothing", None, 5)),
        ("while (true) { BODY }", "messages.slice(-20)", ("window", 20, None)),
        ("while (true) { BODY shorten(messages); }", "messages", ("unknown", None, None)),
        ("let n = 0; while (true) { BODY if (++n > limit) break; }", "messages", ("unknown", None, None)),
    ],
)
def test_histories(scratch, loop, sent, expected):
    body = call(f'"{PERSONA}"', sent) + "messages.push(reply);"
    request = request_of(scratch, {"a.ts": f"{CLIENT}const messages = [];\n{loop.replace('BODY', body)}"})
    assert request.repetition.kind == "conversation"
    assert (request.history.drops, request.history.size, request.history.max_turns) == expected


def test_markers(scratch):
    marked = 'providerOptions: { anthropic: { cacheControl: { type: "ephemeral", ttl: "1h" } } }'
    code = f"""import {{ generateText }} from "ai";
        const instructions = {{ role: "system", content: "{PERSONA}", {marked} }};
        generateText({{ model, instructions, prompt, {marked} }});"""
    request = request_of(scratch, {"a.ts": code})
    assert [(marker.on, marker.ttl) for marker in request.cache_markers] == [("system", "1h"), ("request", "1h")]
    assert not request.more_markers

    helper = 'export const mark = (block) => { block.cache_control = { type: "ephemeral" }; };'
    assert request_of(scratch, {"a.ts": CLIENT + call(f'"{PERSONA}"', "history"), "mark.ts": helper}).more_markers


def test_indented_json_counts_only_where_a_model_reads_it(scratch):
    code = """
        server.tool("get", "Gets an order.", async () => {
            fs.writeFileSync("order.json", JSON.stringify(order, null, 2));
            return { content: [{ type: "text", text: JSON.stringify(order, null, 2) }] };
        });
    """
    [dump] = inventory_of(scratch, {"a.ts": code.strip()}).json_dumps
    assert (dump.span.line, dump.is_result) == (3, True)


def test_look_alikes_yield_nothing(scratch):
    code = f"""{Z}
        const step = createStep({{ id: "sum", description: "Adds them up.", inputSchema: {CITY}, execute }});
        const route = {{ name: "getCity", description: "Gets a city.", schema: {CITY} }};
        const member = {{ role: "admin", content: "You are an admin of this space, and can invite others." }};
        const answer = await prompt("You are about to delete all files in this folder. Do you want to go on?");
        const notice = {{ role: "system", content: "Error: connection lost" }};
        const view = <p>You are a member of {{count}} teams.</p>;
    """
    inventory = inventory_of(scratch, ZOD | {"a.tsx": code})
    assert (inventory.prompts, inventory.tools, inventory.requests, inventory.unreadable) == ((), (), (), ())


@pytest.mark.parametrize("path", ["dist/a.js", "web/.next/a.js", "a.d.ts", "a.min.js", "a.test.ts", "a.spec.tsx"])
def test_a_walk_passes_by_what_is_not_source_but_a_named_path_is_read(scratch, path):
    files = {"package.json": "{}", path: CLIENT + call(f'"{PERSONA}"')}
    assert not inventory_of(scratch, files).requests
    assert inventory_of(scratch, files, path).requests
    assert bool(inventory_of(scratch, files, path.rpartition("/")[0] or ".").requests) == ("/" in path)


TEMPLATE_LINES = "const style = `" + "a { color: red }\n" * 500 + "`;\n"


@pytest.mark.parametrize(
    ("rest", "is_source"),
    [
        pytest.param("if(a){b()};" * 2000, False, id="minified"),
        pytest.param(TEMPLATE_LINES + "if(a){b()};" * 2000, False, id="minified around a template"),
        pytest.param("if(a){b()};\n" * 2000, True, id="terse"),
        pytest.param(TEMPLATE_LINES + 'const text = "' + "Be brief; be kind. " * 2000 + '";', True, id="one long text"),
    ],
)
def test_a_walk_passes_by_minified_code_of_any_name(scratch, rest, is_source):
    files = {"package.json": "{}", "a.js": CLIENT + call(f'"{PERSONA}"') + "\n" + rest}
    assert bool(inventory_of(scratch, files).requests) == is_source
    assert inventory_of(scratch, files, "a.js").requests


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (call("[" * 2000 + "]" * 2000), "nested past the limit of 1,000 levels"),
        (
            'const a0 = "Big. ";' + "".join(f"const a{n + 1} = a{n} + a{n};" for n in range(40)) + call("a40"),
            "builds a text",
        ),
    ],
    ids=["deep", "doubling"],
)
def test_what_is_past_a_limit_is_refused(scratch, code, reason):
    [file] = inventory_of(scratch, {"a.ts": CLIENT + code}).unreadable
    assert reason in file.reason


def test_a_syntax_error_hides_only_its_own_statement(scratch):
    code = CLIENT + call(f'"{PERSONA}"') + "const x = {[]: 1, ...}; foo(...); export * as from; class {"
    assert system_of(request_of(scratch, {"a.ts": code})) == PERSONA


def test_a_script_in_another_encoding_is_a_finding_only_with_a_sign_of_a_model(scratch):
    Path("old.js").write_bytes("// © Société\nvar a = 1;".encode("latin-1"))
    Path("llm.js").write_bytes(f"// © Société\n{CLIENT}".encode("latin-1"))
    assert [Path(file.span.path).name for file in inventory_of(scratch, {}).unreadable] == ["llm.js"]


def test_a_script_is_never_taken_for_a_caller_of_python(scratch):
    python = f'def ask_model(model):\n    client.messages.create(model=model, messages=[], system="{PERSONA}")\n'
    script = 'from llm import ask_model\nask_model("claude-haiku-4-5")'
    assert request_of(scratch, {"llm.py": python, "a.js": script}).model is None


def test_package_json_marks_a_project(scratch):
    files = {"app/package.json": "{}", "app/p.ts": f'export const P = "{PERSONA}";'}
    files["app/src/a.ts"] = f'{CLIENT}import {{ P }} from "../p";\n{call("P")}'
    assert [system_of(request) for request in inventory_of(scratch, files, "app/src/a.ts").requests] == [PERSONA]


def test_comments_mark_and_suppress(scratch):
    assert prompts_of(scratch, {"b.ts": '// promptlint: prompt\nconst a = "Three plain words";'}) == {
        "a": "Three plain words"
    }
    long = f'const SYSTEM_PROMPT = "{PERSONA} ' + " ".join(f"Rule {n} holds." for n in range(2000)) + '";'
    scratch.write({"a.ts": long})
    assert "oversized-prompt" in scratch.run().out
    scratch.write({"a.ts": "// promptlint: ignore[oversized-prompt]\n" + long})
    assert "oversized-prompt" not in scratch.run().out


def test_the_parser_is_loaded_only_for_a_sign_of_a_model(scratch):
    scratch.write({"a.py": f'SYSTEM_PROMPT = "{PERSONA}"', "a.ts": "export const sum = (a, b) => a + b;"})
    command = [sys.executable, "-X", "importtime", "-m", "promptlint", "."]
    assert "tree_sitter" not in subprocess.run(command, capture_output=True, text=True).stderr
    scratch.write({"a.ts": CLIENT})
    assert "tree_sitter" in subprocess.run(command, capture_output=True, text=True).stderr
