"""What `promptlint count` found, for the terminal and as JSON."""

from collections.abc import Iterator

from promptlint.inventory_report.counts import Counted
from promptlint.model import Count, Json
from promptlint.output.escape import for_terminal, to_json
from promptlint.output.money import cost_json, describe_cost
from promptlint.output.table import (
    Number,
    Row,
    Table,
    aligned,
    number_cell,
    tokens_cell,
)


def render_counts(results: list[Counted], output_format: str) -> str:
    if output_format == "json":
        return to_json({"version": 1, "counts": [_as_json(result) for result in results]})
    return "\n".join(_in_detail(results[0]) if len(results) == 1 else aligned(_table(results)))


def _as_json(result: Counted) -> dict[str, Json]:
    return {
        "source": result.source,
        "kind": result.kind,
        **result.count.as_json(),
        "counter": result.counter,
        "model": result.target.model,
        "assumed_model": result.target.assumed,
        "split": {name: count.as_json() for name, count in result.parts.items()},
        "tools": [{"name": name, **count.as_json()} for name, count in result.tools],
        "uncounted": result.uncounted,
        "cost": cost_json(result.cost),
        "api_tokens": result.api_tokens,
    }


def _in_detail(result: Counted) -> Iterator[str]:
    yield for_terminal(f"{result.count} tokens in {result.source}, on {result.target.label} [{result.counter}]")
    if result.api_tokens is not None:
        yield f"{result.api_tokens:,} tokens by Anthropic's API (ours: {result.count.tokens - result.api_tokens:+,})"
    rows: list[Row] = []
    for part, count in result.parts.items():
        if count.tokens:
            rows.append({"Part": f"  {part}", "Tokens": tokens_cell(count)})
        if part == "tools":
            heaviest_first = sorted(result.tools, key=lambda tool: -tool[1].tokens)
            rows += [{"Part": f"    {name}", "Tokens": tokens_cell(weight)} for name, weight in heaviest_first]
    yield from aligned(Table(rows), header=False)
    if result.uncounted:
        yield f"Not counted: {'; '.join(result.uncounted)}."
    yield for_terminal(describe_cost(result.cost) if result.cost else f"No price is known for {result.target.model}.")


def _table(results: list[Counted]) -> Table:
    rows: list[Row] = [
        {
            "Source": result.source,
            "Kind": result.kind,
            "Model": result.target.label,
            "Counter": result.counter,
            "Tokens": tokens_cell(result.count),
            "API": Number("") if result.api_tokens is None else number_cell(result.api_tokens),
        }
        for result in results
    ]
    total = tokens_cell(sum((result.count for result in results), Count()))
    return Table(
        [*rows, {"Source": "Total", "Kind": "", "Model": "", "Counter": "", "Tokens": total, "API": Number("")}]
    )
