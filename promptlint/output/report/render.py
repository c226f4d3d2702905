"""The report in the format asked for, followed by the bill if logs are named."""

from promptlint.inventory_report.entries import Report
from promptlint.output.escape import to_json
from promptlint.output.report.report_json import report_json
from promptlint.output.report.text import markdown_lines, terminal_lines
from promptlint.output.style import Style
from promptlint.output.usage.text import usage_lines, usage_markdown


def render_report(report: Report, output_format: str, style: Style, everything: bool) -> str:
    if output_format == "json":
        return to_json(report_json(report))
    if output_format == "html":
        from promptlint.output.report.page import report_page
        from promptlint.output.usage.page import usage_sections

        return report_page(report, usage_sections(report.bill) if report.bill else ())
    if output_format == "markdown":
        parts = [markdown_lines(report, everything), usage_markdown(report.bill) if report.bill else ()]
    else:
        parts = [
            terminal_lines(report, style, everything),
            usage_lines(report.bill, style, everything) if report.bill else (),
        ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)
