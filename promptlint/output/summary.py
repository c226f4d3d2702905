"""The lines that follow the findings, so that even a clean run informs."""

from collections import Counter
from collections.abc import Iterator

from promptlint.inventory_report.savings import plan, ranked_savings
from promptlint.lint.engine import Result
from promptlint.model import Count, NotRead, Request
from promptlint.output.escape import display_path, for_terminal
from promptlint.output.findings import COLORS
from promptlint.output.found import Summary, summarize
from promptlint.output.money import describe_cost
from promptlint.output.plan import plan_lines
from promptlint.output.style import Style
from promptlint.output.unresolved import list_unresolved
from promptlint.output.usage_match import describe_match
from promptlint.text.wording import plural, shorten

HEAVIEST_SHOWN = 3
UNRESOLVED_SHOWN = 2
NOT_READ_SHOWN = 3
NOTHING_FOUND = (
    "To point promptlint at one, put the comment `promptlint: prompt` above a string, or name your prompt\n"
    "files and wrappers under [tool.promptlint.discovery] (see docs/discovery.md in promptlint's repository)."
)


def summary_lines(result: Result, style: Style) -> Iterator[str]:
    summary = summarize(result)
    known = [
        request
        for request in summary.requests
        if request.tools or request.prompts or any(text.literal for text in request.system)
    ]
    if heaviest := known[:HEAVIEST_SHOWN]:
        yield style("Heaviest requests" if len(heaviest) > 1 else "Heaviest request", "bold") + ", in fixed tokens:"
        for request in heaviest:
            yield from _request_lines(request, result, style)
        yield ""
    if summary.agents:
        loads = ", ".join(f"{agent.agent} {agent.total}" for agent in summary.agents)
        yield f"{style('Tokens that coding agents always load', 'bold')}: {loads}."
    if names := list(dict.fromkeys(server.name for server in summary.unmeasured)):
        listed = for_terminal(shorten(", ".join(names), 60))
        yield f"{plural(len(names), 'MCP server')} not measured ({listed}): run `promptlint snapshot`."
    if summary.not_read:
        yield _not_read(summary.not_read)
    if result.scale.usage_match:
        yield describe_match(result.scale.usage_match)
    yield _found(summary)
    yield _verdict(result, style)
    yield from _available_fixes(result)
    yield from plan_lines(plan(ranked_savings(result)), style)


def _not_read(files: list[NotRead]) -> str:
    names = [display_path(file.path) for file in files[:NOT_READ_SHOWN]]
    rest = f" and {len(files) - len(names):,} more" if len(files) > len(names) else ""
    verb = "uses" if len(files) == 1 else "use"
    return for_terminal(
        f"{plural(len(files), 'file')} {verb} an LLM library and gave no request: {', '.join(names)}{rest}."
    )


def _available_fixes(result: Result) -> Iterator[str]:
    safe = [finding.fixes[0] for finding in result.findings if finding.fixes and finding.fixes[0].safe]
    unsafe = sum(any(not fix.safe for fix in finding.fixes) for finding in result.findings)
    if safe:
        yield f"--fix would save {plural(sum(fix.saving for fix in safe), 'token')} in {plural(len(safe), 'finding')}."
    if unsafe:
        yield f"{plural(unsafe, 'finding')} with a fix to review: see --diff --unsafe-fixes."


def _request_lines(request: Request, result: Result, style: Style) -> Iterator[str]:
    weight = result.scale.request(request)
    place = f"{display_path(request.span.path)}:{request.span.where}"
    name = f"server {request.name}" if request.kind == "server" else request.name
    parts = {
        "prompt": weight.system,
        "in messages": weight.messages,
        f"in {plural(len(request.tools), 'tool')}": weight.tools,
        "output schema": weight.output_schema,
        "from the framework": weight.framework,
        "provider overhead": weight.preamble + weight.frame,
    }
    shares = " + ".join(f"{count.tokens:,} {part}" for part, count in parts.items() if count.tokens)
    cost = result.scale.cost(weight.total.tokens, request)
    price = describe_cost(cost, weight.total) if cost else f"no price is known for {result.scale.target(request).label}"
    yield f"  {for_terminal(place)} {style(for_terminal(name), 'dim')}"
    yield f"    {style(f'{weight.total} tokens', 'bold')} = {shares}"
    yield f"    {for_terminal(price)}"
    if unresolved := list_unresolved(request.unresolved, UNRESOLVED_SHOWN):
        yield "    " + style(for_terminal(f"not counted: {', '.join(unresolved)}"), "dim")


def _found(summary: Summary) -> str:
    files = plural(summary.files, "file")
    found = [
        f"{plural(len(counts), noun)} ({sum(counts, Count())} tokens)"
        for noun, counts in (("prompt", summary.prompts), ("tool", summary.tools))
        if counts
    ]
    if summary.context_files:
        found.append(plural(summary.context_files, "context file"))
    if not found and not summary.requests:
        return f"Found no prompts or tools in {files}.\n{NOTHING_FOUND}"
    if summary.requests:
        found.append(plural(len(summary.requests), "request"))
    listed = " and ".join(filter(None, (", ".join(found[:-1]), found[-1])))
    return f"Found {listed} in {files}."


def _verdict(result: Result, style: Style) -> str:
    shown = Counter(finding.severity for finding in result.shown)
    parts = [
        style(plural(shown[kind], kind), "bold", COLORS[kind]) for kind in ("error", "warning", "hint") if shown[kind]
    ]
    if not result.failed:
        parts.insert(0, style("No warnings", "bold", "green"))
    if result.suppressed:
        parts.append(f"{result.suppressed:,} suppressed")
    line = ", ".join(parts) + "."
    if result.no_worse:
        line += for_terminal(f" Left out: {result.no_worse:,} no worse than in {result.since}.")
    folded = Counter(finding.rule for finding in result.listed) - Counter(finding.rule for finding in result.shown)
    if folded:
        hints = style(plural(folded.total(), "more hint" if shown["hint"] else "hint"), "cyan")
        line += f" {hints} ({', '.join(rule for rule, _ in folded.most_common())}): see --show-hints."
    if minor := len(result.findings) - len(result.listed):
        line += f" {minor:,} minor hints are not listed."
    return line
