"""Weighs and prices everything in the paths asked about."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from promptlint.cost.scale import Item, Scale
from promptlint.inventory_report.context import agent_entries, context_entries, server_entries
from promptlint.inventory_report.entries import ModelComparison, Report, ReportEntry, ReportPart
from promptlint.inventory_report.savings import ranked_savings
from promptlint.lint.engine import Result
from promptlint.model import Cost, Count, Finding, Prompt, Rate, Request, Span, Text, Tool
from promptlint.providers.target import Target
from promptlint.schema.sanitize import literal, plain
from promptlint.usage.bill import Bill, add_up
from promptlint.usage.files import log_files
from promptlint.usage.reader import read_logs

COMPARED_MODELS = (
    "claude-opus-5-6",
    "claude-sonnet-5-6",
    "claude-haiku-5-5",
    "gpt-6.2-sol",
    "gpt-6-luna",
    "gemini-3.8-flash",
)
T = TypeVar("T", Request, Prompt, Tool)


def build_report(result: Result, compare: Sequence[str] = COMPARED_MODELS) -> Report:
    project, inventory, scale = result.project, result.inventory, result.scale
    savings = ranked_savings(result)
    savings_at: dict[Span, list[Finding]] = {}
    for finding in (saving.finding for saving in savings):
        savings_at.setdefault(finding.owner or finding.span, []).append(finding)

    def entries(items: Iterable[T]) -> list[ReportEntry[T]]:
        found = [_entry(item, scale, savings_at) for item in items if project.reports_on(item.span.path)]
        return sorted(found, key=lambda entry: -entry.part.count.tokens)

    requests, prompts, tools = entries(inventory.requests), entries(inventory.prompts), entries(inventory.tools)

    def is_in_a_request(item: Prompt | Tool) -> bool:
        return any(project.reports_on(request.span.path) for request in scale.requests_of(item))

    loose_prompts = [entry for entry in prompts if entry.item.role == "system" and not is_in_a_request(entry.item)]
    loose_tools = [entry for entry in tools if not is_in_a_request(entry.item)]
    fixed_items: list[Item] = [entry.item for entry in requests]
    fixed_items += [entry.item for entry in loose_prompts] + [entry.item for entry in loose_tools]
    context = context_entries(result)
    overhead = [entry.part for entry in requests]
    overhead += [_group("other system prompts", "system", [entry.part for entry in loose_prompts])]
    overhead += [_group("other tools", "tools", [entry.part for entry in loose_tools])]
    models = [("as written", scale), *((model, scale.on_model(model)) for model in compare)]
    return Report(
        root=project.root,
        requests=requests,
        prompts=prompts,
        tools=tools,
        context=context,
        agents=agent_entries(result, context),
        servers=server_entries(result),
        usage_match=scale.usage_match,
        bill=_bill(result) if project.settings.usage else None,
        overhead=_group("project", "project", overhead),
        savings=savings,
        models=[_compare(name, other, fixed_items) for name, other in models] if fixed_items and compare else [],
        not_read=[file for file in inventory.not_read if project.reports_on(file.path)],
        unreadable=[file for file in inventory.unreadable if project.reports_on(file.span.path)],
    )


def _bill(result: Result) -> Bill:
    project = result.project
    log = read_logs(log_files(project.settings.usage, project.root))
    return add_up(log, project.config, project.cache, lambda: result.inventory)


def _entry(item: T, scale: Scale, savings_at: dict[Span, list[Finding]]) -> ReportEntry[T]:
    target = scale.target(item)
    places = {item.span}
    if isinstance(item, Request):
        part = _request_part(item, scale)
        places |= {*item.prompts, *(tool.span for tool in item.tools)}
    elif isinstance(item, Prompt):
        part = ReportPart(item.name, "system", scale.prompt(item), _sections([item.text], scale, target))
    else:
        part = _tool_part(item, scale, target)
    findings = [finding for place in places for finding in savings_at.get(place, ())]
    if isinstance(item, Tool):
        # A loop can define several tools in one place.
        findings = [finding for finding in findings if finding.subject in (item.name, "")]
    saving = min(sum(finding.saving for finding in findings), part.count.tokens)
    schema = item.output_schema if isinstance(item, Tool) else None
    output_schema = scale.text(literal(plain(schema)), target) if schema else None
    return ReportEntry(
        item, target, part, scale.cost(part.count.tokens, item), saving, scale.logged(item), output_schema
    )


def _request_part(request: Request, scale: Scale) -> ReportPart:
    target, weight = scale.target(request), scale.request(request)
    tools = [
        ReportPart(f"{tool.name} (deferred)", "tools", scale.tool_up_front(tool, target))
        if tool.deferred
        else _tool_part(tool, scale, target)
        for tool in request.tools
    ]
    blocks = [block for message in request.messages for block in message.blocks]
    parts = [
        ReportPart("system prompt", "system", weight.system, _sections(request.system, scale, target)),
        ReportPart("messages", "system", weight.messages, _sections(blocks, scale, target)),
        ReportPart("tools", "tools", weight.tools, _ranked(tools)),
        ReportPart("output schema", "tools", weight.output_schema),
        ReportPart("added by the framework", "preamble", weight.framework),
        ReportPart("tool preamble", "preamble", weight.preamble),
        ReportPart("message frame", "preamble", weight.frame),
    ]
    return ReportPart(request.name, "request", weight.total, _ranked(parts))


def _tool_part(tool: Tool, scale: Scale, target: Target) -> ReportPart:
    count = scale.tool(tool, target)
    parts = [ReportPart(parameter.name, "parameter", parameter.count) for parameter in scale.parameters(tool, target)]
    parts.append(ReportPart("(description)", "description", scale.text(tool.description, target)))
    rest = count - sum((part.count for part in parts), Count())
    return ReportPart(tool.name, "tools", count, _ranked([*parts, ReportPart("(name and syntax)", "syntax", rest)]))


def _sections(texts: Sequence[Text], scale: Scale, target: Target) -> list[ReportPart]:
    return _ranked(
        ReportPart(section.title, "section", section.count)
        for text in texts
        for section in scale.sections(text, target)
    )


def _ranked(parts: Iterable[ReportPart]) -> list[ReportPart]:
    return sorted((part for part in parts if part.count.tokens > 0), key=lambda part: -part.count.tokens)


def _group(name: str, kind: str, parts: list[ReportPart]) -> ReportPart:
    return ReportPart(name, kind, sum((part.count for part in parts), Count()), _ranked(parts))


def _compare(name: str, scale: Scale, fixed_items: list[Item]) -> ModelComparison:
    """Each request once, and each prompt or tool that is in none."""
    weighed = [(scale.target(item), _weight(item, scale)) for item in fixed_items]

    def cost(target: Target, tokens: int, rate: Rate) -> Cost | None:
        minimum = target.facts.cache_minimum
        too_short = rate.startswith("cache") and (minimum is None or tokens < minimum)
        return scale.cost_on(target, tokens, "uncached" if too_short else rate)

    def total(rate: Rate) -> float | None:
        costs = [cost(target, count.tokens, rate) for target, count in weighed]
        if None in costs or not any(price and price.rate == rate for price in costs):
            return None
        return sum(price.per_1000_requests for price in costs if price)

    count = sum((count for _, count in weighed), Count())
    return ModelComparison(name, count, total("uncached"), total("cache write"), total("cache read"), total("batch"))


def _weight(item: Item, scale: Scale) -> Count:
    if isinstance(item, Request):
        return scale.request(item).total
    return scale.prompt(item) if isinstance(item, Prompt) else scale.tool(item)
