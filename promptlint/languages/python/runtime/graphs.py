"""LangGraph's graphs: whether a node lies on a cycle, so that one run passes through it again."""

from collections.abc import Iterator

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.frames import Frame, Function, Site
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime.sites import last_name, nodes_in, statements_with
from promptlint.languages.python.syntax import node_of
from promptlint.values.types import Call, Map, Seq, Unknown, Value, constant, known

_DROPPING = ("RemoveMessage", "Overwrite", "SummarizationNode")


def adds_node(site: Site) -> bool:
    return last_name(site.node) == "add_node"


def is_on_cycle(added: Site) -> bool:
    """For the `add_node` call. Only edges that are written out count."""
    if not isinstance(added.node, cst.Call):
        return False
    start = _node_name(describe_call(added.node, added.frame))
    edges = list(_edges(added.frame))
    reached: set[str | None] = set()
    pending = [start]
    while pending:
        source = pending.pop()
        following = {target for origin, target in edges if origin == source and target} - reached
        reached |= following
        pending += following
    return start is not None and start in reached


def keeps_state(added: Site) -> bool:
    """Whether the graph is compiled with a checkpointer, which carries its state from one run to the next."""
    return any("checkpointer" in call.keywords.entries for call in _calls("compile", added.frame))


def never_drops(added: Site) -> bool:
    """Whether its state is kept between runs, and nothing in the project takes a message out of it."""
    files = added.frame.context.evaluator.files
    return keeps_state(added) and not any(map(files.mentioning, _DROPPING))


def _edges(frame: Frame) -> Iterator[tuple[str | None, str | None]]:
    for call in _calls("add_edge", frame):
        yield constant(call.argument(0, "start_key")), constant(call.argument(1, "end_key"))
    for call in _calls("add_conditional_edges", frame):
        source = constant(call.argument(0, "source"))
        targets = _listed(call.argument(2, "path_map")) or _named_by(call.argument(1, "path"))
        yield from ((source, target) for target in targets if target)
    for call in _calls("add_node", frame):
        function = known(call.argument(1, "action", 0))
        if isinstance(function, Function):
            yield from ((_node_name(call), target) for target in _strings(function, "goto") if target)


def _calls(method: str, frame: Frame) -> Iterator[Call]:
    for statement in statements_with(method, frame.statement.scope):
        for node in nodes_in(node_of(statement)):
            if isinstance(node, cst.Call) and last_name(node) == method:
                yield describe_call(node, frame.context.at(statement))


def _node_name(call: Call) -> str | None:
    first = known(call.argument(0, "node"))
    return first.statement.name if isinstance(first, Function) else constant(first)


def _listed(targets: Value) -> list[str | None]:
    if isinstance(targets, Map):
        return [constant(targets.get(key)) for key in targets.entries]
    return [constant(item.value) for item in targets.items] if isinstance(targets, Seq) else []


def _named_by(router: Value) -> list[str | None]:
    router = known(router)
    if isinstance(router, Unknown):
        return ["tools"] if router.dotted.endswith(".tools_condition") else []
    return list(_strings(router, "return")) if isinstance(router, Function) else []


def _strings(function: Function, word: str) -> Iterator[str | None]:
    """The plain strings in those of the function's statements that hold the word."""
    statements: list[Statement] = statements_with(word, function.statement)
    for statement in statements:
        for node in nodes_in(node_of(statement)):
            if isinstance(node, cst.SimpleString):
                yield node.raw_value
