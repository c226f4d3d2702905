"""The report as an HTML page."""

import os
from collections.abc import Iterable, Iterator

from promptlint.inventory_report.entries import Report
from promptlint.inventory_report.savings import Saving
from promptlint.output.html_table import table_section
from promptlint.output.money import describe_rate, price_of_count
from promptlint.output.page import PageSection, page, tile_row
from promptlint.output.report.details import details_dialog
from promptlint.output.report.plan_section import plan_section
from promptlint.output.report.tables import LEGEND, cost_with_messages, summary, tables
from promptlint.output.report.treemap import treemap_section
from promptlint.output.table import NO_NUMBER, Row, Table, place_cell
from promptlint.text.wording import dollars, plural


def report_page(report: Report, more_sections: Iterable[PageSection | str] = ()) -> str:
    sections = [plan_section(report), treemap_section(report), *map(table_section, tables(report))]
    if findings := _other_findings(report):
        sections.append(
            table_section(
                Table(findings, "Other findings", "These name no saving, or one that the plan already holds.")
            )
        )
    blocks = [tile_row(_tiles(report)), *filter(None, sections), *more_sections, details_dialog(report)]
    return page(f"Token report: {os.path.basename(report.result.project.root)}", summary(report), blocks, LEGEND)


def _tiles(report: Report) -> Iterator[tuple[str, str, str]]:
    if report.overhead.count.tokens:
        yield "Fixed overhead", str(report.overhead.count), "tokens, each request once"
    if report.agents:
        loaded = max((entry.loaded for entry in report.agents), key=lambda agent: agent.total.tokens)
        yield "Always loaded", str(loaded.total), f"tokens in {loaded.agent}"
    if priced := [(entry.cost, entry) for entry in report.requests if entry.cost]:
        cost, entry = max(priced, key=lambda pair: pair[0].per_1000_requests)
        whole = cost_with_messages(entry)
        with_messages = "" if whole == NO_NUMBER else f"; {whole.text} with its messages"
        yield (
            "Dearest request" if len(priced) == len(report.requests) else "Dearest request with a price",
            price_of_count(cost.per_1000_requests, entry.part.count),
            f"per 1,000 of {entry.item.name} on {entry.target.label}, {describe_rate(cost)}{with_messages}",
        )
    best = max(report.plan, key=lambda step: step.usd, default=None)
    if best and best.usd:
        request = best.savings[0].request
        share = f", {best.share:.0%} of all the input of {request.name}" if request and best.share else ""
        yield "The best change saves", dollars(best.usd), f"per 1,000 requests{share}"
    if tokens := sum(step.tokens for step in report.plan):
        changes = plural(len([step for step in report.plan if step.tokens]), "change")
        yield "Could be cut", f"{tokens:,}", f"tokens, by {changes}"
    if errors := sum(finding.severity == "error" for finding in report.result.findings):
        yield "Errors", f"{errors:,}", "to mend first"


def _other_findings(report: Report) -> list[Row]:
    planned = {id(saving.finding) for step in report.plan for saving in step.savings}
    findings = [finding for finding in report.result.listed if id(finding) not in planned]
    return [
        {
            "Finding": f"{finding.rule}: {finding.message}",
            "Severity": finding.severity,
            "Where": place_cell(finding.span),
            "What to do": Saving(finding, None).advice,
        }
        for finding in sorted(findings, key=lambda finding: finding.severity == "hint")
    ]
