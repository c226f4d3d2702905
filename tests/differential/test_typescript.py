"""Compares with the real npm packages, which `npm ci --prefix tests/differential/node` installs."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from differential.zod_cases import LIBRARIES, cases_for, program
from discovering import inventory_of
from typescript_programs import AI_CHAT, LIGHTER, PROGRAMS, TEXTS, ai

NODE = Path(__file__).parent / "node"
PINNED = json.loads((NODE / "package.json").read_text())["devDependencies"]


@pytest.fixture(autouse=True)
def packages(scratch):
    if not (NODE / "node_modules").is_dir() or not shutil.which("node"):
        assert not os.environ.get("PROMPTLINT_REQUIRE_FRAMEWORKS"), "the npm packages are not installed"
        pytest.skip("the npm packages are not installed")
    (scratch.path.parent / "node_modules").symlink_to(NODE / "node_modules", target_is_directory=True)


def node(*arguments):
    done = subprocess.run(["node", *map(str, arguments)], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def on_ai_7(source):
    """It is installed under another name, beside version 6."""
    return source.replace('from "ai"', 'from "ai7"').replace('from "@ai-sdk/anthropic"', 'from "anthropic4"')


def manifest(**versions):
    return json.dumps({"type": "module", "dependencies": PINNED | versions})


@pytest.mark.parametrize(
    ("library", "major"), [(library, major) for library, (_, _, majors) in LIBRARIES.items() for major in majors]
)
def test_zod_types_become_the_schemas_that_a_library_sends(scratch, library, major):
    source = program(library, major)
    files = {"main.mjs": source, "package.json": manifest(zod=PINNED["zod3" if major == 3 else "zod"])}
    ours = {tool.name: tool for tool in inventory_of(scratch, files).tools}
    shutil.copy(NODE / "convert.mjs", scratch.path)
    source = source.replace('from "zod"', 'from "zod3"') if major == 3 else source
    scratch.write({"run.mjs": on_ai_7(source) if library == "ai-7" else source})
    real = json.loads(node("run.mjs"))
    # Strict mode refuses whatever is optional or open.
    assert len(real) >= len(cases_for(major)) * (0.5 if library.startswith("openai") else 0.95)
    at_least = {name for name in real if ours[name].partial}
    assert at_least == ({"reused", "reused_described"} if (library, major) == ("openai", 3) else set())
    assert all(len(json.dumps(ours[name].input_schema)) < len(json.dumps(real[name])) for name in at_least)
    wrong = {
        name: schema for name, schema in real.items() if ours[name].input_schema != schema and name not in at_least
    }
    assert {name: ours[name].input_schema for name in wrong} == wrong


WASTEFUL = """\
import Anthropic from "@anthropic-ai/sdk";
import { anthropic } from "@ai-sdk/anthropic";
import { generateText, tool } from "ai";
import { z } from "zod";

const tools: Anthropic.Tool[] = [
  {
    name: "find",
    description: `Finds a \\`parcel\\`.   \n\n\n\n      It is quick.`,
    input_schema: {
      type: "object",
      properties: { depot: { title: "Depot", anyOf: [{ const: "north" }, { const: "south" }, { const: "east" }] } },
      required: [],
    },
  },
];
await new Anthropic().messages.create({ model: "claude-sonnet-4-6", max_tokens: 99, messages: [], tools });

const track = tool({
  description: "Tracks a parcel.   \\n\\n\\n" + "\\n   \\n" + "    It is slow.",
  inputSchema: z.object({ parcel_number: z.string().min(10).describe("Parcel number").optional() }),
  execute: async ({ parcel_number }) => JSON.stringify({ length: parcel_number?.length }, null, 2),
});
await generateText({ model: anthropic("claude-sonnet-4-6"), tools: { track }, prompt: "Where is it?" });
"""


def words(request):
    """Those of its texts, in any order and less the time."""
    texts = re.findall(r'"(?:text|content|system|description)":"((?:[^"\\]|\\.)*)"', request)
    return sorted(re.sub(r"\\n|\d{4}-[\d:.TZ-]+", " ", " ".join(texts)).split())


def test_fixed_programs_compile_and_send_the_same_words(scratch, monkeypatch):
    """What is written for an older AI SDK is valid in the one that is installed too."""
    programs = {name: (source, manifest()) for name, (source, _) in PROGRAMS.items()}
    programs["ai 5 batch"] = ai("system: RULES", "prompt: `Question: ${line}`"), manifest(ai="5.0.0")
    programs["ai 5 conversation"] = AI_CHAT, manifest(ai="5.0.0")
    for name in ("batch", "conversation", "clock", "agent"):
        programs[f"ai 7 {name}"] = PROGRAMS[f"ai {name}"][0], manifest(ai="7.0.0")
    programs |= {name: (source, manifest()) for name, (_, source, _, _) in LIGHTER.items()}
    programs["trims"] = WASTEFUL, manifest()
    top = scratch.path
    for name, (source, packages) in programs.items():
        files = {"main.ts": source, "texts.ts": TEXTS, "package.json": packages}
        scratch.write(
            {f"{side}/{name}/{file}": text.encode() for file, text in files.items() for side in ("old", "new")}
        )
        monkeypatch.chdir(top / "new" / name)
        scratch.run("--fix", "--unsafe-fixes", *(("--select", LIGHTER[name][0]) if name in LIGHTER else ()))
        assert Path("main.ts").read_text() != source, name
    for main in top.glob("*/ai 7 */main.ts"):
        main.write_text(on_ai_7(main.read_text()))
    options = {"strict": True, "module": "nodenext", "target": "es2022", "skipLibCheck": True, "types": ["node"]}
    scratch.write({"tsconfig.json": json.dumps({"compilerOptions": options})})
    node(NODE / "node_modules/typescript/bin/tsc", "--project", top)

    def sent(side, name):
        return node("--import", (NODE / "record.mjs").as_uri(), top / side / name / "main.js").splitlines()

    for name in programs:
        old, new = ([line for line in sent(side, name) if line.startswith("{")] for side in ("old", "new"))
        assert len(old) == len(new) == 2, name
        if name == "deferred tools":
            assert all(body.count('"defer_loading":true') == 9 and "tool_search_tool" in body for body in new)
            continue
        if name == "trims" or name in LIGHTER:
            assert len(new[1]) < len(old[1]), name
            assert name != "trims" or (len(new[0]) < len(old[0]) and '"minLength":10' in new[1])
            continue
        assert [*map(words, old)] == [*map(words, new)], name
        assert name == "openai clock" or all(re.search("cache_control|cache_breakpoint", body) for body in new), name
