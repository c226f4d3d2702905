"""Weighs and prices everything in the paths asked about."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from promptlint.cost.scale import Item, Scale
from promptlint.inventory_report.context import agent_entries, context_entries, server_entries
from promptlint.inventory_report.entries import ModelComparison, Report, ReportEntry
from promptlint.inventory_report.parts import group, prompt_part, request_part, tool_part
from promptlint.inventory_report.savings import plan_with_errors, ranked_savings
from promptlint.lint.engine import Result
from promptlint.model import Cost, Count, Finding, Prompt, Rate, Request, Span, Tool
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
    findings_at: dict[Span, list[Finding]] = {}
    for finding in result.findings:
        findings_at.setdefault(finding.owner or finding.span, []).append(finding)

    def entries(items: Iterable[T]) -> list[ReportEntry[T]]:
        found = [_entry(item, result, findings_at) for item in items if project.reports_on(item.span.path)]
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
    overhead += [group("other system prompts", "system", [entry.part for entry in loose_prompts])]
    overhead += [group("other tools", "tools", [entry.part for entry in loose_tools])]
    models = [("as written", scale), *((model, scale.on_model(model)) for model in compare)]
    return Report(
        result=result,
        requests=requests,
        prompts=prompts,
        tools=tools,
        context=context,
        agents=agent_entries(result, context),
        servers=server_entries(result),
        usage_match=scale.usage_match,
        bill=_bill(result) if project.settings.usage else None,
        overhead=group("project", "project", overhead),
        other_user_prompts=group(
            "other user prompts", "user", [entry.part for entry in _other_user_prompts(prompts, requests)]
        ),
        savings=savings,
        plan=plan_with_errors(result, savings),
        models=[_compare(name, other, fixed_items) for name, other in models] if fixed_items and compare else [],
        not_read=[file for file in inventory.not_read if project.reports_on(file.path)],
        unreadable=[file for file in inventory.unreadable if project.reports_on(file.span.path)],
    )


def _bill(result: Result) -> Bill:
    project = result.project
    log = read_logs(log_files(project.settings.usage, project.root))
    return add_up(log, project.config, project.cache, lambda: result.inventory)


def _entry(item: T, result: Result, findings_at: dict[Span, list[Finding]]) -> ReportEntry[T]:
    scale = result.scale
    target = scale.target(item)
    findings = _findings_about(item, findings_at)
    if isinstance(item, Request):
        part = request_part(item, result)
        inner = [finding for span in item.prompts for finding in findings_at.get(span, ())]
        inner += [finding for tool in item.tools for finding in _findings_about(tool, findings_at)]
        findings = list({id(finding): finding for finding in findings + inner}.values())
    elif isinstance(item, Prompt):
        part = prompt_part(item, result)
    else:
        part = tool_part(item, result, target)
    schema = item.output_schema if isinstance(item, Tool) else None
    return ReportEntry(
        item=item,
        target=target,
        part=part,
        cost=scale.cost(part.count.tokens, item),
        saving=min(sum(finding.saving for finding in findings), part.count.tokens),
        findings=findings,
        senders=[] if isinstance(item, Request) else scale.requests_of(item),
        forecast=scale.forecast(item) if isinstance(item, Request) else None,
        usage=scale.logged(item),
        output_schema=scale.text(literal(plain(schema)), target) if schema else None,
    )


def _findings_about(item: Item, findings_at: dict[Span, list[Finding]]) -> list[Finding]:
    findings = findings_at.get(item.span, [])
    if isinstance(item, Tool):
        # A loop can define several tools in one place.
        return [finding for finding in findings if finding.subject in (item.name, "")]
    return findings


def _other_user_prompts(
    prompts: list[ReportEntry[Prompt]], requests: list[ReportEntry[Request]]
) -> list[ReportEntry[Prompt]]:
    """Those whose text is in the count of no request."""
    texts = [text for entry in requests for text in entry.item.system]
    texts += [block for entry in requests for message in entry.item.messages for block in message.blocks]
    counted = {piece.span for text in texts for piece in text.pieces}
    return [
        entry
        for entry in prompts
        if entry.item.role == "user" and not any(piece.span in counted for piece in entry.item.text.pieces)
    ]


def _compare(name: str, scale: Scale, fixed_items: list[Item]) -> ModelComparison:
    """Each request once, and each prompt or tool that is in none."""
    weighed = [(scale.target(item), _weight(item, scale)) for item in fixed_items]
    priced = [(target, count) for target, count in weighed if scale.price(target)]

    def cost(target: Target, tokens: int, rate: Rate) -> Cost | None:
        minimum = target.facts.cache_minimum
        too_short = rate.startswith("cache") and (minimum is None or tokens < minimum)
        return scale.cost_on(target, tokens, "uncached" if too_short else rate) or scale.cost_on(target, tokens)

    def total(rate: Rate) -> float | None:
        costs = [cost(target, count.tokens, rate) for target, count in priced]
        if not any(price and price.rate == rate for price in costs):
            return None
        return sum(price.per_1000_requests for price in costs if price)

    return ModelComparison(
        model=name,
        count=sum((count for _, count in weighed), Count()),
        uncached=total("uncached"),
        cache_write=total("cache write"),
        cache_read=total("cache read"),
        batch=total("batch"),
        unpriced=sorted({target.model for target, _ in weighed if not scale.price(target)}),
    )


def _weight(item: Item, scale: Scale) -> Count:
    if isinstance(item, Request):
        return scale.request(item).total
    return scale.prompt(item) if isinstance(item, Prompt) else scale.tool(item)
