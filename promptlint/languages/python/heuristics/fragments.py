"""Text that is added to a system prompt far from its request, as middleware, hooks and plug-ins do."""

import re

import libcst as cst

from promptlint.languages.python.frames import Frame
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.syntax import dotted_name
from promptlint.recognize.classify import SYSTEM_NAME

_LIST_OF_PARTS = re.compile(r"(?i)(?:\w*_)?system_(?:prompts|instructions|(?:prompt_)?(?:parts|blocks|sections|lines))")
# `add_system_message` shows a notice in many chat windows, so it is not among these.
_ADDING_CALL = re.compile(
    r"_?(?:append|prepend|extend|add|set|update|with)_(?:(?:to_)?system_(?:prompt|instruction)s?|to_system_message)"
    r"|append_instructions"
)
_ROLE_IS_SYSTEM = re.compile(r"""role["'\])]*\s*==\s*["']system["']""")


def added_to_system_prompt(node: cst.CSTNode, frame: Frame) -> list[cst.BaseExpression]:
    """The expressions that this node adds to something which holds a system prompt."""
    if isinstance(node, cst.AugAssign):
        return [node.value] if _holds_system_prompt(node.target, frame.statement) else []
    if isinstance(node, cst.Assign | cst.Return) and node.value:
        first, *_ = operands = _operands(node.value)
        added = [operand for operand in operands if not _holds_system_prompt(operand, frame.statement)]
        # Elsewhere a system prompt is also quoted, in a request to improve or judge it.
        result = node.targets[-1].target if isinstance(node, cst.Assign) else first
        is_extended = len(added) < len(operands) and _holds_system_prompt(result, frame.statement)
        return added if is_extended else []
    if isinstance(node, cst.Call):
        owner, _, method = dotted_name(node.func).rpartition(".")
        adds_a_part = method in ("append", "extend", "insert") and _LIST_OF_PARTS.fullmatch(owner.rpartition(".")[2])
        return [argument.value for argument in node.args] if adds_a_part or _ADDING_CALL.fullmatch(method) else []
    return []


def _holds_system_prompt(node: cst.BaseExpression, statement: Statement) -> bool:
    if isinstance(node, cst.BooleanOperation):
        return _holds_system_prompt(node.left, statement)
    name = dotted_name(node).rpartition(".")[2]
    if isinstance(node, cst.Subscript):
        name = getattr(getattr(node.slice[0].slice, "value", None), "raw_value", "")
        if name == "system":
            return "messages" in statement.outline.source.text
    if name == "content":
        conditions = (block for block in statement.ancestors() if block.keyword in ("if", "elif"))
        return any(_ROLE_IS_SYSTEM.search(block.text) for block in conditions)
    return SYSTEM_NAME.fullmatch(name) is not None


def _operands(node: cst.BaseExpression) -> list[cst.BaseExpression]:
    """The terms of a sum. An f-string comes after the values in it, since its own words are one more term."""
    if isinstance(node, cst.FormattedString):
        opens_with_value = node.parts and isinstance(node.parts[0], cst.FormattedStringExpression)
        values = [part.expression for part in node.parts if isinstance(part, cst.FormattedStringExpression)]
        return [*values, node] if opens_with_value else [node, *values]
    terms = []
    while isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add):
        terms.append(node.right)
        node = node.left
    return [node, *reversed(terms)]
