"""Splits a request, a prompt or a tool into its parts, down to section and parameter."""

from collections.abc import Iterable, Sequence

from promptlint.inventory_report.entries import ReportPart
from promptlint.inventory_report.places import parameter_place, section_places
from promptlint.lint.engine import WeighedProject
from promptlint.model import Count, Prompt, Request, Text, Tool
from promptlint.providers.target import Target


def request_part(request: Request, weighed: WeighedProject) -> ReportPart:
    scale = weighed.scale
    target, weight = scale.target(request), scale.request(request)
    tools = [
        ReportPart(f"{tool.name} (deferred)", "tools", scale.tool_up_front(tool, target), span=tool.span, item=tool)
        if tool.deferred
        else tool_part(tool, weighed, target)
        for tool in request.tools
    ]
    blocks = [block for message in request.messages for block in message.blocks]
    schema_place = request.output_schema.span if request.output_schema else None
    parts = [
        ReportPart("system prompt", "system", weight.system, _sections(request.system, weighed, target)),
        ReportPart("messages", "user", weight.messages, _sections(blocks, weighed, target)),
        ReportPart("tools", "tools", weight.tools, _ranked(tools)),
        ReportPart("output schema", "tools", weight.output_schema, span=schema_place),
        ReportPart("added by the framework", "preamble", weight.framework),
        ReportPart("tool preamble", "preamble", weight.preamble),
        ReportPart("message frame", "preamble", weight.frame),
    ]
    return ReportPart(request.name, "request", weight.total, _ranked(parts), request.span, request)


def prompt_part(prompt: Prompt, weighed: WeighedProject) -> ReportPart:
    sections = _sections([prompt.text], weighed, weighed.scale.target(prompt))
    return ReportPart(prompt.name, prompt.role, weighed.scale.prompt(prompt), sections, prompt.span, prompt)


def tool_part(tool: Tool, weighed: WeighedProject, target: Target) -> ReportPart:
    scale, project = weighed.scale, weighed.project
    count = scale.tool(tool, target)
    parts = [
        ReportPart(parameter.name, "parameter", parameter.count, span=parameter_place(project, tool, parameter.name))
        for parameter in scale.parameters(tool, target)
    ]
    described_at = next((piece.span for piece in tool.description.pieces), None)
    parts.append(ReportPart("(description)", "description", scale.text(tool.description, target), span=described_at))
    rest = count - sum((part.count for part in parts), Count())
    parts.append(ReportPart("(name and syntax)", "syntax", rest))
    return ReportPart(tool.name, "tools", count, _ranked(parts), tool.span, tool)


def group(name: str, kind: str, parts: list[ReportPart]) -> ReportPart:
    return ReportPart(name, kind, sum((part.count for part in parts), Count()), _ranked(parts))


def _sections(texts: Sequence[Text], weighed: WeighedProject, target: Target) -> list[ReportPart]:
    parts = []
    for text in texts:
        sections = weighed.scale.sections(text, target)
        places = section_places(weighed.project, text, [section.start for section in sections])
        parts += [
            ReportPart(section.title, "section", section.count, span=place)
            for section, place in zip(sections, places, strict=True)
        ]
    return _ranked(parts)


def _ranked(parts: Iterable[ReportPart]) -> list[ReportPart]:
    return sorted((part for part in parts if part.count.tokens > 0), key=lambda part: -part.count.tokens)
