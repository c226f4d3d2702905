"""A fix in TypeScript is safe only if the value reaches nothing but the model."""

import pytest

PACKAGE = '{"dependencies": {"zod": "^4.1.0", "@anthropic-ai/sdk": "^1.0.0"}}'
TOOLS = """\
export const TEXT = "Finds a parcel.   \\n\\n\\n\\n\\n        It takes the number on the label.";
export const TOOLS = [
  {
    name: "find_parcel",
    description: TEXT,
    input_schema: {
      type: "object" as const,
      properties: { parcel_number: { title: "Parcel Number", type: "string" } },
    },
  },
];
"""
MAIN = """\
import Anthropic from "@anthropic-ai/sdk";
import { TEXT, TOOLS } from "./tools.js";

const client = new Anthropic();
await client.messages.create({ model: "claude-sonnet-4-6", max_tokens: 99, tools: TOOLS, messages: [] });
"""
GONE = {"text": "parcel.   ", "key": 'title: "Parcel Number"'}


def verdict(scratch, files, gone, path="tools.ts"):
    scratch.write({"package.json": PACKAGE, **files})
    assert gone in (scratch.path / path).read_text()
    for name, options in (("safe", ()), ("unsafe", ("--unsafe-fixes",))):
        scratch.run("--fix", *options)
        if gone not in (scratch.path / path).read_text():
            return name
    return "withheld"


@pytest.mark.parametrize(
    ("code", "text", "key"),
    [
        ("", "safe", "safe"),
        ("console.log(TOOLS.map((tool) => tool.name), TOOLS.length);", "safe", "safe"),
        ("for (const { name } of TOOLS) console.log(name);", "safe", "safe"),
        ("const names = (tools) => tools.map(({ name }) => name); console.log(names(TOOLS));", "safe", "safe"),
        ("function other(TOOLS) { console.log(TOOLS); }", "safe", "safe"),
        ("console.log(TOOLS);", "unsafe", "unsafe"),
        ("console.log(JSON.stringify({ TOOLS }));", "unsafe", "unsafe"),
        ("console.log(TOOLS[0].description);", "unsafe", "safe"),
        ("const all = []; all.push(...TOOLS); save(all);", "unsafe", "unsafe"),
        ("const box = {}; const same = box; same.tools = TOOLS; save(box);", "unsafe", "unsafe"),
        ("function get() { return { list: TOOLS }; } save(get().list);", "unsafe", "unsafe"),
        ("class A { private all = TOOLS; show() { save(this.all); } }", "unsafe", "unsafe"),
        ("const shelf = { TOOLS, show() { save(this.TOOLS); } };", "unsafe", "unsafe"),
        ("function all() { save(arguments); } all(TOOLS);", "unsafe", "unsafe"),
        ("if (ready) { var kept = TOOLS; } save(kept);", "unsafe", "unsafe"),
        ("TOOLS.forEach((tool, index, all) => save(all));", "unsafe", "unsafe"),
        ("const shelf = { TOOLS, show: function () { save(this.TOOLS); } };", "unsafe", "unsafe"),
        ("exports.all = TOOLS; save(exports.all);", "unsafe", "unsafe"),
        ('fetch("/save", { body: JSON.stringify({ tools: TOOLS }) });', "unsafe", "unsafe"),
        (
            'fetch(url, { body: JSON.stringify({ model: "claude-haiku-4-5", messages, tools: TOOLS }) });',
            "safe",
            "safe",
        ),
        ('import { AIMessage } from "@langchain/core/messages"; save(new AIMessage(TEXT).content);', "unsafe", "safe"),
        ('if (TEXT.includes("label")) run();', "safe", "safe"),
        ('save(TEXT.split("\\n").length);', "withheld", "safe"),
        ("if (/parcel/.test(TEXT)) run();", "withheld", "safe"),
        ("if (TOOLS.some((tool) => tool.description === seen)) run();", "withheld", "safe"),
        ("expect(TOOLS).toEqual(recorded);", "withheld", "withheld"),
        ("save(TOOLS[0].input_schema.properties.parcel_number.title);", "safe", "withheld"),
        ("for (const { title } of Object.values(TOOLS[0].input_schema.properties)) save(title);", "safe", "withheld"),
        ('if ("title" in TOOLS[0].input_schema.properties[name]) run();', "safe", "withheld"),
        ("interface Field { title: string } const typed: Own<Field>[] = TOOLS;", "safe", "withheld"),
        ("const typed: Anthropic.Tool[] = TOOLS;", "safe", "safe"),
    ],
)
def test_what_code_does_with_a_value_decides_its_fix(scratch, code, text, key):
    files = {"tools.ts": TOOLS, "main.ts": MAIN + code}
    assert {part: verdict(scratch, files, gone) for part, gone in GONE.items()} == {"text": text, "key": key}


@pytest.mark.parametrize(
    "files",
    [
        {"a.ts": 'import { TEXT as words } from "./tools"; save(words);'},
        {"a.ts": 'import * as all from "./tools"; save(all);'},
        {"a.cjs": 'const { TEXT } = require("./tools"); save(TEXT);'},
        {"a.ts": 'const all = await import("./tools.js"); save(all.TEXT);'},
        {"a.test.ts": 'import { TEXT } from "./tools"; save(TEXT);'},
        {"a.ts": 'import { TEXT } from "some-alias"; save(TEXT);'},
        {"a/index.ts": 'export * from "../tools";', "a/b.ts": 'import * as all from "."; save(all);'},
        {"a.ts": 'export { TEXT as default } from "./tools";', "b.tsx": 'import T from "./a"; const p = <p>{T}</p>;'},
        {"a.vue": '<script setup>import { TEXT } from "./tools";</script><template>{{ TEXT }}</template>'},
    ],
)
def test_a_value_is_followed_into_other_files(scratch, files):
    assert verdict(scratch, {"tools.ts": TOOLS, "main.ts": MAIN, **files}, GONE["text"]) == "unsafe"


def test_a_namesake_in_another_file_is_no_reader(scratch):
    other = {"other.ts": 'export const TEXT = "x";', "a.ts": 'import { TEXT } from "./other"; save(TEXT);'}
    assert verdict(scratch, {"tools.ts": TOOLS, "main.ts": MAIN, **other}, GONE["text"]) == "safe"


def test_a_new_reader_is_seen_though_the_answer_was_cached(scratch):
    scratch.write({"package.json": PACKAGE, "tools.ts": TOOLS, "main.ts": MAIN})
    assert GONE["text"] in scratch.run("--diff").out.replace("\n ", "\n")
    assert verdict(scratch, {"a.ts": 'import * as all from "./tools"; save(all);'}, GONE["text"]) == "unsafe"


SERVER = """\
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";

const WORDS = "The number on the label.   \\n\\n\\n\\n\\n        It has ten digits.";
const Input = z.object({ code: z.string().describe(WORDS) });
const server = new McpServer({ name: "parcels", version: "1" });
server.registerTool("find", { description: "Finds a parcel.", inputSchema: Input.shape }, find);
await server.connect(transport);
"""


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("", "safe"),
        ("type Given = z.infer<typeof Input>; save(Input.parse(given), Input.partial().safeParse(given));", "safe"),
        ("save(Input.shape.code.description);", "unsafe"),
        ("save(z.toJSONSchema(Input));", "unsafe"),
        ("save(await client.listTools());", "unsafe"),
        ("const Other = z.literal(WORDS);", "withheld"),
    ],
)
def test_a_zod_description_is_followed_through_its_type(scratch, code, expected):
    assert verdict(scratch, {"tools.ts": SERVER + code}, "label.   ") == expected


@pytest.mark.parametrize(
    ("loading", "code", "expected"),
    [
        ('import TOOLS from "./tools.json";', "", "safe"),
        ('import TOOLS from "./tools.json";', "save(TOOLS);", "unsafe"),
        ('const TOOLS = JSON.parse(readFileSync("tools.json", "utf8"));', "", "safe"),
        ('import TOOLS from "./tools.json";', 'save(require("./tools"));', "unsafe"),
        ('import TOOLS from "./tools.json";', 'save(readdirSync("../project"));', "unsafe"),
        ('const TOOLS = require("./tools.json");', "save(TOOLS[0].input_schema.properties.code.title);", "withheld"),
    ],
)
def test_a_data_file_is_followed_into_the_code_that_loads_it(scratch, loading, code, expected):
    schema = '{"type": "object", "properties": {"code": {"title": "Code", "type": "string"}}}'
    data = f'[{{"name": "find", "description": "Finds a parcel.", "input_schema": {schema}}}]'
    main = MAIN.replace('import { TEXT, TOOLS } from "./tools.js";', loading) + code
    assert verdict(scratch, {"tools.json": data, "main.ts": main}, '"title"', "tools.json") == expected


@pytest.mark.parametrize(("override", "expected"), [("", "safe"), ("send(tools) { save(tools); }", "unsafe")])
def test_a_subclass_may_read_what_its_base_only_sends(scratch, override, expected):
    main = (
        MAIN.partition("await")[0]
        + """
export class Base {
  send(tools) { return client.messages.create({ model: "claude-sonnet-4-6", max_tokens: 99, tools, messages: [] }); }
  run() { return this.send(TOOLS); }
}
"""
    )
    child = f'import {{ Base }} from "./main.js";\nclass Child extends Base {{ {override} }}\n'
    assert verdict(scratch, {"tools.ts": TOOLS, "main.ts": main, "child.ts": child}, GONE["key"]) == expected


@pytest.mark.parametrize(("other", "expected"), [("draw();", "safe"), ("draw(TOOLS);", "unsafe")])
def test_scripts_of_one_page_share_their_names(scratch, other, expected):
    script = TOOLS.replace("export ", "").replace(" as const", "")
    script += 'fetch(url, { body: JSON.stringify({ model: "claude-haiku-4-5", messages, tools: TOOLS }) });\n'
    assert verdict(scratch, {"tools.js": script, "page.js": other}, GONE["key"], "tools.js") == expected
