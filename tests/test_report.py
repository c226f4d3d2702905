import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

AGENT = f'''
import anthropic

SYSTEM = """# Role
You sort mail.

# Examples
{"Here is one more example of a letter. " * 90}
"""
TOOLS = [
    {{
        "name": "file_letter",
        "description": "File a letter.",
        "input_schema": {{
            "type": "object",
            "properties": {{"id": {{"type": "string"}}, "box": {{"type": "string", "description": "Which box it is"}}}},
        }},
    }}
]


def ask(letter):
    messages = [{{"role": "user", "content": letter}}]
    return anthropic.Anthropic().messages.create(model="claude-opus-4-5", system=SYSTEM, tools=TOOLS, messages=messages)
'''


def report(scratch, *options):
    outcome = scratch.run("report", "--output-format", "json", *options)
    assert outcome.code == 0, outcome.err
    return outcome.json


def test_a_request_is_split_down_to_section_and_parameter(scratch):
    document = report(scratch.write({"agent.py": AGENT}))
    (request,), (prompt,), (tool,) = document["requests"], document["prompts"], document["tools"]
    split = {name: part["tokens"] for name, part in request["split"].items()}
    nothing = {"user": 0, "output_schema": 0, "framework": 0}
    assert split == {"frame": 8, "preamble": 496, "tools": tool["tokens"], "system": prompt["tokens"], **nothing}
    assert request["tokens"] == sum(split.values()) == document["total"]["tokens"]
    assert request["cost"]["usd_per_1000_requests"] == pytest.approx(request["tokens"] * 5 / 1000)
    assert [section["name"] for section in prompt["sections"]] == ["Examples", "Role"]
    assert [parameter["name"] for parameter in tool["parameters"]] == ["box", "id"]
    assert (prompt["evidence"], request["kind"]) == ("flow", "call")
    assert "oversized-prompt" not in [saving["rule"] for saving in document["savings"]]


def test_other_models_are_counted_afresh(scratch):
    scratch.write({"agent.py": AGENT})
    written, other = report(scratch, "--compare", "gpt-4o")["models"]
    assert other["tokens"] == report(scratch, "--model", "gpt-4o")["total"]["tokens"] < written["tokens"]
    assert written["usd_per_1000_requests"]["cache_read"] is None, "too short for the cache of claude-opus-4-5"
    assert written["usd_per_1000_requests"]["batch"] == pytest.approx(written["usd_per_1000_requests"]["uncached"] / 2)


def test_only_the_paths_asked_about_are_shown(scratch):
    scratch.write({"promptlint.toml": "", "agent.py": AGENT, "other.py": "x = 1"})
    assert report(scratch, "other.py")["requests"] == []


def test_traffic_adds_days_and_months(scratch):
    assert "A month" not in scratch.write({"agent.py": AGENT}).run("report").out
    assert "A month" in scratch.write({"promptlint.toml": "calls-per-day = 100"}).run("report").out


def test_an_output_schema_is_shown_apart(scratch):
    tool = {"name": "a", "description": "Does a.", "inputSchema": {}, "outputSchema": {"description": "word " * 500}}
    (found,) = report(scratch.write({"tools.json": json.dumps({"tools": [tool]})}))["tools"]
    assert found["tokens"] < 50 < 490 < found["output_schema"]["tokens"]


@pytest.mark.parametrize("output_format", ["text", "markdown", "html"])
def test_names_stay_text(scratch, output_format):
    name = "</script><img src=x>|\x1b[2J"
    tool = {"name": "a", "description": "Does a.", "inputSchema": {"properties": {name: {"type": "string"}}}}
    scratch.write({"tools.json": json.dumps({"tools": [tool]})})
    out = scratch.run("report", "--all", "--output-format", output_format).out
    assert "img src" in out
    assert ("\x1b" if output_format == "text" else "<img") not in out


def test_the_page_is_one_file(scratch):
    assert scratch.write({"agent.py": AGENT}).run("report", "-o", "page.html").code == 0
    page = (scratch.path / "page.html").read_text()
    assert 'id="map"' in page
    assert "file_letter" in page
    assert "src=" not in page
    assert "http" not in page.replace("http-equiv", "")


@pytest.mark.parametrize("source", [AGENT, "x = 1"], ids=["warm", "empty"])
def test_a_warm_or_empty_run_loads_no_tokenizer_or_price_table(scratch, source):
    scratch.write({"agent.py": source})
    if source == AGENT:
        scratch.spawn("report")
    command = [sys.executable, "-X", "importtime", "-m", "promptlint", "report"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not [name for name in ("tiktoken", "ctok", "genai_prices") if name in imports]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("command", ["check", "report"])
def test_a_pipe_or_a_link_as_the_output_file_is_written_to_and_kept(scratch, command):
    printed = scratch.write({"agent.py": AGENT}).run(command, "agent.py").out
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), encoding="utf-8") as pipe:
        scratch.run(command, "agent.py", "-o", "pipe")
        assert pipe.read() == printed
    assert Path("pipe").is_fifo()

    os.symlink("target.txt", "link")
    scratch.run(command, "agent.py", "-o", "link")
    assert Path("link").is_symlink()
    assert Path("target.txt").read_text("utf-8") == printed


@pytest.mark.parametrize("command", ["check", "report"])
def test_the_output_file_never_replaces_a_named_source(scratch, command):
    scratch.write({"agent.py": AGENT})
    before = Path("agent.py").read_text("utf-8")
    assert scratch.run(command, "agent.py", "-o", "agent.py").code == 2
    assert Path("agent.py").read_text("utf-8") == before


def lines_of(parts):
    return sorted((part["line"], part["name"]) for part in parts)


def test_sections_and_parameters_have_their_lines(scratch):
    source = '''
        from mcp.server.fastmcp import FastMCP

        server = FastMCP("mail")
        SYSTEM_PROMPT = f"""
        # Example
        An Example of "mail" for {server.name}, with # Example in a line.\\tIt goes \\
        on.

        # Example
        Another one, which is about as long as the first one is.
        """ + (
            "# Format\\n"
            "Answer in one line, and name the box.\\n"
        )


        @server.tool()
        def move(
            letter: str,
            box: int = 0,
        ):
            """Moves a letter."""
    '''
    folded = "system_prompt: >\n  # Role\n\n  You sort mail\n  by its subject.\n\n  # Tone\n\n  Be brief with all.\n"
    document = report(scratch.write({"mail.py": source, "mail.yaml": folded}))
    python, yaml = sorted(document["prompts"], key=lambda prompt: prompt["path"])
    assert lines_of(python["sections"]) == [(5, "Example"), (9, "Example"), (12, "Format")]
    assert lines_of(yaml["sections"]) == [(2, "Role"), (7, "Tone")]
    assert lines_of(document["tools"][0]["parameters"]) == [(19, "letter"), (20, "box")]


def test_an_unpriced_request_leaves_the_others_in_the_comparison(scratch):
    alone = report(scratch.write({"agent.py": AGENT}))["models"][0]
    scratch.write({"local.py": AGENT.replace("claude-opus-4-5", "homemade-7b")})
    written, other = report(scratch, "--compare", "gpt-4o")["models"]
    assert written["usd_per_1000_requests"] == alone["usd_per_1000_requests"]
    assert (written["unpriced_models"], other["unpriced_models"]) == (["homemade-7b"], [])


LOOP = f"""
import anthropic

SYSTEM = {"Sort each letter by its subject and its sender. " * 300!r}
TOOLS = [{{"name": "file.letter", "description": "Files.", "input_schema": {{"type": "object", "properties": {{}}}}}}]

for letter in open("letters"):
    messages = [{{"role": "user", "content": letter}}]
    anthropic.Anthropic().messages.create(model="claude-opus-5-6", system=SYSTEM, tools=TOOLS, messages=messages)
"""


@pytest.mark.parametrize("output_format", ["text", "markdown", "html"])
def test_a_report_opens_with_errors_and_then_what_saves_most(scratch, output_format):
    out = scratch.write({"mail.py": LOOP}).run("report", "--no-compare", "--output-format", output_format).out
    out = html.unescape(out).rpartition("What to change")[2]
    order = ["invalid-tool", "cache_control", "promptlint --fix --keep-words --select uncached-prefix", "Requests"]
    assert sorted(order, key=out.index) == order
    assert re.search(r"≥ \\?~\\?\$\d", out), "the price of a count that is at least an estimate"


@pytest.mark.parametrize("other_files", [0, 500])
def test_the_diff_on_the_page_is_that_of_its_command(scratch, other_files):
    scratch.write({"mail.py": LOOP} | {f"other_{number}.py": "" for number in range(other_files)})
    page = scratch.run("report", "--no-compare", "--output-format", "html").out
    assert ("Not yet verified" in page) == bool(other_files)
    (command,) = re.findall(r'class="command">promptlint --fix (.*?)<', page)
    shown = [html.unescape(line) for line in re.findall(r'<span class="(?:added|removed)">(.*?)</span>', page)]
    printed = scratch.run("--diff", *command.split()).out.splitlines()[2:]
    assert shown == [line for line in printed if line.startswith(("+", "-"))] != []
    assert (scratch.path / "mail.py").read_text() == LOOP.lstrip()


def test_a_request_says_what_is_read_from_the_cache(scratch):
    marked = LOOP.replace("=SYSTEM", '=[{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}]')
    (request,) = report(scratch.write({"mail.py": marked}), "--no-compare")["requests"]
    assert request["cache"]["read"] > request["split"]["system"]["tokens"]
    assert sum(request["cache"].values()) == request["tokens"]
    assert f"{request['cache']['read']:,} read from the cache" in scratch.run("report", "--no-compare").out


def test_a_condition_follows_its_row_in_the_terminal(scratch):
    once = LOOP.replace('for letter in open("letters"):', "def sort(letter):").replace(
        "claude-opus-5-6", "gemini-2.5-flash"
    )
    lines = scratch.write({"mail.py": once}).run("report", "--no-compare").out.splitlines()
    row = next(index for index, line in enumerate(lines) if line.startswith("sort "))
    assert lines[row + 1] == "  uncached unless the provider's cache is hit"
