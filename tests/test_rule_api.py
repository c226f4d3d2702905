"""The API for rules, as docs/python-api.md describes it."""

import re
from pathlib import Path

from samples import listed, tool

import promptlint.rule
from promptlint.rule import Context, Rule

PAGE = (
    (Path(__file__).parents[1] / "docs" / "python-api.md").read_text(encoding="utf-8").partition("## Adding a rule")[2]
)


def test_the_documented_rule_gets_its_place_count_and_cost_filled_in(scratch, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")
    scratch.write(
        {
            "tools.json": listed([tool("find"), tool("refund", "")]),
            "../site/documented_rule.py": re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1],
            "../site/documented-1.dist-info/METADATA": "Name: documented\nVersion: 1\n",
            "../site/documented-1.dist-info/entry_points.txt": "[promptlint.rules]\nbare = documented_rule\n",
        }
    )
    [finding] = scratch.findings("--select", "bare-tool", "--model", "gpt-4o")
    result = promptlint.check(".", model="gpt-4o")
    refund = result.inventory.tools[1]
    assert (finding["subject"], finding["line"], finding["column"]) == ("refund", 3, refund.name_span.column)
    assert finding["tokens"] == result.scale.tool(refund).tokens > 0
    assert finding["cost"]["model"] == "gpt-4o"


def test_every_public_name_is_documented():
    members = [name for name in (*dir(Context), *dir(Rule)) if not name.startswith("_") and name != "cache"]
    assert [name for name in (*promptlint.rule.__all__, *members) if not re.search(rf"[`.]{name}\b", PAGE)] == []
