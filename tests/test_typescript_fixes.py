"""Fixes, suppression comments and comparisons in TypeScript and JavaScript."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from promptlint.languages.splice import NotEditableError, Splice, spliced
from promptlint.languages.typescript.language import TYPESCRIPT
from promptlint.project.source import Source
from tests.samples import prose

PACKAGE = '{"dependencies": {"zod": "^4.1.0"}}'
START = """\
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";

const server = new McpServer({ name: "parcels", version: "1" });
"""


def server(description='"Finds a parcel."', shape="{ code: z.string() }"):
    return f'{START}server.tool("find", {description}, {shape}, async () => ({{ content: [] }}));\n'


def fixed(scratch, source, *options, name="main.ts"):
    scratch.write({"package.json": PACKAGE, name: source.encode()})
    scratch.run("--fix", *options)
    assert scratch.run("--diff", *options).out == ""
    return (scratch.path / name).read_bytes().decode()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"Finds a \\"parcel\\".   \\n\\n\\n\\n    Quickly."', '"Finds a \\"parcel\\".\\n\\nQuickly."'),
        ("'Finds Zo\\u{eb}\\'s 📦.   \\n\\n\\n\\n    Quickly.'", "'Finds Zo\\u{eb}\\'s 📦.\\n\\nQuickly.'"),
        ("`Finds a \\`parcel\\`.   \n\n\n\n    Quickly.`", "`Finds a \\`parcel\\`.\n\nQuickly.`"),
        ("`Finds ${kind(`a  b`)} parcels.   \n\n\n\n    Quickly.`", "`Finds ${kind(`a  b`)} parcels.\n\nQuickly.`"),
        ("String.raw`Finds \\d parcels.   \n\n\n\n    Quickly.`", "String.raw`Finds \\d parcels.\n\nQuickly.`"),
        ('"Finds a parcel.\\n\\n" +\n  "\\n  \\n   \\n\\n" +\n  "Quickly."', '"Finds a parcel.\\n\\n" +\n  "Quickly."'),
    ],
)
def test_a_text_is_trimmed_in_its_own_quotes(scratch, old, new):
    assert fixed(scratch, server(old)) == server(new)


def test_line_endings_and_a_byte_order_mark_stay(scratch):
    old, new = (
        "\ufeff" + server(text).replace("\n", "\r\n")
        for text in ("`Für Pakete.   \n\n\n\n    Ja.`", "`Für Pakete.\n\nJa.`")
    )
    assert fixed(scratch, old, name="main.mjs") == new


def test_only_the_description_of_a_zod_type_goes(scratch):
    shape = '{\n  parcel_number: z\n    .string()\n    .min(0)\n    .describe("Parcel number")\n    .optional(),\n}'
    assert fixed(scratch, server(shape=shape), "--unsafe-fixes") == server(
        shape=shape.replace('\n    .describe("Parcel number")', "")
    )


DATA = """\
import Anthropic from '@anthropic-ai/sdk';

await new Anthropic().messages.create({
  model: 'claude-sonnet-4-6',
  messages: [],
  tools: [
    {
      name: 'find',
      description: 'Finds a parcel.',
      input_schema: {
        type: 'object' as const,
        properties: {
          depot: {
            title: 'Depot', // as on the label
            anyOf: [{ const: 'north' }, { const: 'south' }, { const: 'east' }],
          },
          code: { type: 'string', title: 'Code' as const },
        },
        required: [],
      },
    },
  ],
});
"""


def test_an_object_is_edited_in_the_style_of_its_file(scratch):
    result = fixed(scratch, DATA)
    assert "enum: ['north', 'south', 'east'],\n" in result
    assert "// as on the label" in result
    assert "code: { type: 'string' },\n        },\n      },\n" in result
    assert "title" not in result


def test_a_file_that_does_not_parse_is_left_alone(scratch):
    source = DATA + "const broken = ;\n"
    assert fixed(scratch, source, "--unsafe-fixes") == source


def test_add_ignores_writes_line_comments(scratch):
    scratch.write({"package.json": PACKAGE, "main.ts": server(f"`{prose(120)}`")})
    assert scratch.run().code == 1
    scratch.run("--add-ignores")
    assert "\n// promptlint: ignore[" in (scratch.path / "main.ts").read_text()
    assert scratch.run().code == 0


def test_another_tools_comment_stays_directly_above_its_line(scratch):
    kept = "// eslint-disable-next-line max-len\nserver.tool("
    scratch.write({"package.json": PACKAGE, "main.ts": server(f"`{prose(120)}`").replace("server.tool(", kept)})
    scratch.run("--add-ignores")
    assert f"]\n{kept}" in (scratch.path / "main.ts").read_text()
    assert scratch.run().code == 0


def test_a_commit_is_judged_by_what_it_adds(scratch):
    scratch.write({"package.json": PACKAGE, "main.ts": server(f"`{prose(120)}`")})
    for command in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        scratch.git(*command, check=True)
    assert scratch.run(".", "--since", "HEAD").code == 0
    scratch.write({"main.ts": server(f"`{prose(200)}`")})
    assert scratch.run(".", "--since", "HEAD").code == 1
    assert "find" in scratch.run("diff", "HEAD").out


WORDS = st.text(alphabet="ab0 \n\t\\`${}\"'é📦\u2028", max_size=12)


def written_as(quote, value):
    if quote == "`":
        return "`" + value.replace("\\", "\\\\").replace("`", "\\`").replace("${", "\\${") + "`"
    body = json.dumps(value, ensure_ascii=quote == '"')[1:-1]
    return quote + (body.replace("'", "\\'") if quote == "'" else body) + quote


def literal_in(text):
    source = Source("main.ts", text)
    return TYPESCRIPT.editor(source).literal_at(source.span(len("f("), len(text) - len(");")))


@settings(max_examples=400)
@given(st.sampled_from("\"'`"), WORDS, WORDS, WORDS, WORDS)
def test_an_edited_string_holds_exactly_the_new_text(quote, before, old, after, new):
    text = f"f({written_as(quote, before + old + after)});"
    literal = literal_in(text)
    assert literal.value == before + old + after
    try:
        edited = spliced(text, literal.write([Splice(len(before), len(before + old), new)]))
    except NotEditableError:
        # Only where the edit would open a substitution.
        assert quote == "`"
        assert "${" in before + new + after
        return
    assert literal_in(edited).value == before + new + after


@given(WORDS, WORDS, WORDS)
def test_the_code_in_a_template_is_never_touched(before, after, new):
    code = "${g(`}`, { a: '`' })}"
    text = f"f({written_as('`', before + '.')[:-1]}{code}{written_as('`', after)[1:]});"
    literal = literal_in(text)
    assert code in spliced(text, literal.write([Splice(0, len(before), new + ".")]))
    with pytest.raises(NotEditableError):
        literal.write([Splice(0, len(before) + 2, new)])


@pytest.mark.parametrize(
    ("old", "new"),
    [("rows, null, 2", "rows"), ("rows, hideSecrets, 2", "rows, hideSecrets"), ("rows, null, /* wide */ 8", None)],
)
def test_json_for_a_model_loses_only_its_indent(scratch, old, new):
    source = server().replace("content: []", 'content: [{ type: "text", text: JSON.stringify(ARGUMENTS) }]')
    assert fixed(scratch, source.replace("ARGUMENTS", old), "--unsafe-fixes") == source.replace("ARGUMENTS", new or old)
