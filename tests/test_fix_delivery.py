"""Which fixes a run makes, and what it says of them."""

import json
import re

from msgspec.structs import replace

from promptlint.fix.plan import Planner
from promptlint.model import Edit
from tests.samples import prose, tool

POLICY = f'POLICY = """You are a support agent.\n{prose(70)}\nPlease note that you should be polite."""\n'
BATCH = f"""import anthropic

{POLICY}
for question in open("questions.txt"):
    anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        max_tokens=99,
        system=POLICY,
        messages=[{{"role": "user", "content": question}}],
    )
"""
TITLED = tool("find_order")
TITLED["input_schema"]["properties"]["filter_0"]["title"] = "Filter 0"
CATALOG = json.dumps([TITLED], indent=2)


def read(scratch, name):
    return (scratch.path / name).read_text()


def test_keep_words_makes_only_the_fixes_that_leave_the_words_alone(scratch):
    scratch.write({"main.py": BATCH, "tools.json": CATALOG}).run("--fix", "--keep-words")
    assert "cache_control" in read(scratch, "main.py") and POLICY in read(scratch, "main.py")
    assert read(scratch, "tools.json") == CATALOG
    assert scratch.run("--keep-words").code == 2


def test_a_fix_that_keeps_the_words_is_told_apart(scratch):
    [finding] = scratch.write({"main.py": BATCH}).findings("--select", "uncached-prefix")
    assert finding["fix"]["keeps_words"] and not finding["fix"]["safe"]
    assert "unsafe fix, same words:" in scratch.run("--select", "uncached-prefix").out


def test_the_config_promotes_and_demotes_a_rules_fixes(scratch):
    config = 'extend-safe-fixes = ["uncached-prefix"]\nextend-unsafe-fixes = ["redundant-*"]\n'
    scratch.write({"main.py": BATCH, "tools.json": CATALOG, "promptlint.toml": config}).run("--fix")
    assert "cache_control" in read(scratch, "main.py") and read(scratch, "tools.json") == CATALOG
    outcome = scratch.write({"promptlint.toml": 'extend-safe-fixes = ["uncached"]'}).run("--fix")
    assert outcome.code == 2 and "extend-safe-fixes" in outcome.err


def test_a_run_ends_with_each_requests_cost_before_and_after(scratch):
    *_, place, costs = scratch.write({"main.py": BATCH}).run("--fix", "--keep-words").out.splitlines()
    before, after, percent = map(float, re.match(r" +\$(\S+) to \$(\S+) \((\S+)%\)", costs).groups())
    assert place.split()[0].startswith("main.py:") and percent < -80 and abs(100 * after / before - 100 - percent) < 1


def test_an_offered_fix_that_fails_verification_is_named_with_its_reason(scratch, monkeypatch):
    def with_broken_fixes(planner, finding):
        finding = with_fixes(planner, finding)
        return replace(
            finding, fixes=tuple(replace(fix, edits=(Edit(fix.edits[0].span, "{"),)) for fix in finding.fixes)
        )

    with_fixes = Planner.with_fixes
    monkeypatch.setattr(Planner, "with_fixes", with_broken_fixes)
    outcome = scratch.write({"tools.json": CATALOG}).run("--diff")
    assert outcome.out == "" and re.search(r"tools.json:\d+: redundant-schema: the file would no longer", outcome.err)


def test_a_fix_that_cannot_be_written_says_why_in_check_and_in_fix(scratch):
    reader = "import json\nprint(json.load(open('tools.json'))[0]['input_schema']['properties']['filter_0']['title'])"
    scratch.write({"tools.json": CATALOG, "app.py": reader})
    [finding] = scratch.findings("--select", "redundant-schema")
    assert finding["fix"] is None and finding["fix_withheld"]
    assert f"redundant-schema: {finding['fix_withheld']}" in scratch.run("--fix").out
