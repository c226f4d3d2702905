"""Turning caching on in TypeScript. tests/differential compiles and runs the same programs."""

import json

import pytest
from typescript_programs import AI_CHAT, AI_MARKER, ASKING, BLOCK, CLAUDE, CLAUDE_CHAT, MARKER, PROGRAMS, TEXTS, claude

RECENT = {"@anthropic-ai/sdk": "^1.0.0", "openai": "^7.0.0", "ai": "^6.0.0", "@ai-sdk/anthropic": "^3.0.50"}


def squeezed(source):
    return "".join(source.split()).replace(",]", "]").replace(",}", "}")


def fix(scratch, source, versions=RECENT):
    """The fixed `main.ts`, and what the run said. A second run must have nothing left to change."""
    scratch.write({"main.ts": source, "texts.ts": TEXTS, "package.json": json.dumps({"dependencies": versions})})
    said = scratch.run("--fix", "--unsafe-fixes").out
    assert scratch.run("--diff", "--unsafe-fixes").out == ""
    return (scratch.path / "main.ts").read_text(), said


@pytest.mark.parametrize("name", PROGRAMS)
def test_caching_is_turned_on(scratch, name):
    source, expected = PROGRAMS[name]
    result, said = fix(scratch, source)
    assert squeezed(expected.rstrip(",")) in squeezed(result), result + said


def test_new_code_is_laid_out_as_the_old(scratch):
    source = claude("system: RULES", ASKING).replace('"', "'").replace("  ", "\t")
    block = BLOCK.replace('"', "'")
    assert fix(scratch, source)[0] == source.replace("system: RULES", f"system: [{block}]")


def test_an_old_sdk_gets_only_the_markers_that_it_knows(scratch):
    result, _ = fix(scratch, CLAUDE_CHAT, {"@anthropic-ai/sdk": "^0.60.0"})
    assert result.count(MARKER) == 1
    result, said = fix(scratch, CLAUDE_CHAT, {"@anthropic-ai/sdk": "^0.20.0"})
    assert result == CLAUDE_CHAT
    assert "needs @anthropic-ai/sdk 0.33.0 or later" in said


def test_before_version_6_the_ai_sdk_takes_a_marker_only_among_its_messages(scratch):
    result, _ = fix(scratch, AI_CHAT, {"ai": "^5.0.0", "@ai-sdk/anthropic": "^2.0.0"})
    assert squeezed(f'messages: [{{ role: "system", content: RULES, {AI_MARKER} }}, ...messages]}}') in squeezed(result)
    assert "system:" not in result
    assert fix(scratch, AI_CHAT, {"ai": "latest"})[0] == AI_CHAT


def test_the_installed_version_counts(scratch):
    scratch.write({"node_modules/@anthropic-ai/sdk/package.json": '{"version": "1.2.0"}'})
    assert fix(scratch, CLAUDE_CHAT, {"@anthropic-ai/sdk": "catalog:"})[0].count(MARKER) == 2


REQUEST = f'{{ model: "claude-sonnet-4-6", max_tokens: 99, system: RULES, {ASKING} }}'


@pytest.mark.parametrize(
    "code",
    [
        f"for (const line of LINES) {{ const request: Own = {REQUEST}; await client.messages.create(request); }}",
        f"""for (const line of LINES) {{
          const request = {REQUEST};
          save(request.system.length);
          await client.messages.create(request);
        }}""",
        f"""async function ask(line: string, system?: string) {{
          return client.messages.create({REQUEST.replace("system: RULES", "system")});
        }}
        for (const line of LINES) await ask(line, RULES);""",
    ],
)
def test_a_request_that_other_code_expects_as_it_is_stays(scratch, code):
    result, said = fix(scratch, CLAUDE + code)
    assert result == CLAUDE + code
    assert "Not fixed" in said
