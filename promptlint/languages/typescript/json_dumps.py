"""Finds indented JSON that is written for a model to read."""

from collections.abc import Iterator

from tree_sitter import Node

from promptlint.languages.typescript.evaluator import describe_call
from promptlint.languages.typescript.naming import enclosing_name, function_name
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import FUNCTIONS, ancestors, child, children, function_around, holder_of
from promptlint.model import JsonDump, Span, Text
from promptlint.recognize.facts import FileFacts
from promptlint.values.export import to_text
from promptlint.values.json_text import JsonWriter
from promptlint.values.types import Serialized, TextOrigin, is_none, truth

_PARTS_OF_A_TEXT = ("template_substitution", "template_string", "binary_expression", "ternary_expression")


def dumps_in(file: Site, facts: FileFacts) -> Iterator[JsonDump]:
    module = file.module
    for mention in module.mentions("stringify"):
        site = file.at(holder_of(mention.parent or mention))
        if site.node.type != "call_expression" or module.dotted(site.node) != "JSON.stringify":
            continue
        call, span = describe_call(site), site.span
        if len(call.arguments) < 3 or not truth(call.argument(2)):
            continue
        is_result = _is_result(site, facts)
        owners = (tool.span for tool in facts.tools if tool.span.contains(span)) if is_result else _senders(span, facts)
        owner = next(owners, None)
        if not (
            is_result
            or owner
            or any(_holds(prompt.text, span) for prompt in facts.prompts if prompt.evidence == "flow")
        ):
            continue
        written, compact = Text(), Text()
        if isinstance(value := site.value(), Serialized) and is_none(call.argument(1)):
            writer = JsonWriter(site, TextOrigin("", span), None, (",", ":"), False, False)
            written, compact = to_text(value), to_text(writer.text_of(call.argument(0)))
        yield JsonDump(
            name=enclosing_name(module, site.node),
            span=span,
            is_result=is_result,
            is_indented=True,
            is_escaped=False,
            written=written.literal,
            compact=compact.literal,
            is_partial=not written.parts or bool(written.holes),
            owner=owner,
        )


def _holds(text: Text, span: Span) -> bool:
    return any(part.span == span for part in text.parts)


def _senders(span: Span, facts: FileFacts) -> Iterator[Span]:
    for request in facts.requests:
        texts = (*request.system, *(block for message in request.messages for block in message.blocks))
        if any(_holds(text, span) for text in texts):
            yield request.span


def _is_result(site: Site, facts: FileFacts) -> bool:
    module, holder = site.module, holder_of(site.node)
    while holder.type in _PARTS_OF_A_TEXT:
        holder = holder_of(holder)
    if holder.type == "return_statement" or holder.type in FUNCTIONS:
        function = holder if holder.type in FUNCTIONS else function_around(holder)
        is_run = function is not None and function_name(module, function) in ("execute", "func", "run")
        return is_run and any(tool.span.contains(site.span) for tool in facts.tools)
    if holder.type != "pair" or holder.parent is None:
        return False
    key, keys = module.key(child(holder, "key")), _keys_of(site, holder.parent)
    if key in ("content", "output"):
        return not keys.isdisjoint(("tool_use_id", "tool_call_id", "call_id"))
    # An MCP server answers with `{content: [{type: "text", text}]}`.
    answer = next((node for node in ancestors(holder.parent) if node.type == "object"), None)
    is_answer = answer is not None and "content" in (outer := _keys_of(site, answer)) and "role" not in outer
    is_served = any(tool.served for tool in facts.tools) or "@modelcontextprotocol/" in site.source.text
    return key == "text" and "type" in keys and is_answer and is_served


def _keys_of(site: Site, fields: Node) -> set[str]:
    return {site.module.key(child(part, "key") or part) for part in children(fields)}
