"""What code does with the tool calls in a model's reply.

Any use that is not understood ends the search with no verdict: calling a tool unused when it is used would be a false
alarm.
"""

from enum import Enum
from itertools import takewhile

from tree_sitter import Node

from promptlint.languages.typescript.callers import call_at
from promptlint.languages.typescript.escape.branches import only_reports, says_so
from promptlint.languages.typescript.escape.calls import may_be_overridden
from promptlint.languages.typescript.escape.dispatchers import Dispatchers, NotUnderstood, require
from promptlint.languages.typescript.escape.flow import Program
from promptlint.languages.typescript.evaluator import describe_call
from promptlint.languages.typescript.naming import function_name
from promptlint.languages.typescript.scopes import declaration_of, references_to, scope_of
from promptlint.languages.typescript.sites import Function, Site
from promptlint.languages.typescript.syntax import (
    ACCESSES,
    CALLS,
    FUNCTIONS,
    WRAPPERS,
    ancestors,
    arguments_of,
    callee_of,
    child,
    children,
    function_around,
    holder_of,
    parameters_of,
)
from promptlint.model import Dispatch, Span
from promptlint.recognize.replies import CALL_WORDS, KEYS_WITHOUT_CALLS, TEXT_KEYS
from promptlint.values.types import TooLargeError, constant, options

MAX_STEPS = 3000


class Part(Enum):
    REPLY = "the reply, or anything in it that may hold a tool call"
    CHOICE = "the same within the choices of a chat completion, where `content` is only the text"
    NAME = "a tool's name"
    ARGUMENTS = "a call's arguments"
    HELD = "one of those in an object of the program's own, such as its history"


_PART_AFTER = {"name": Part.NAME, "choices": Part.CHOICE} | dict.fromkeys(
    ("input", "arguments", "args"), Part.ARGUMENTS
)
_TESTS = ("expression_statement", "if_statement", "while_statement", "do_statement", "unary_expression", "type_query")
_KEEPING = ("filter", "find", "findLast", "at", "slice")
_WITH_CALLBACK = ("filter", "find", "findLast", "map", "flatMap", "forEach", "some", "every")


def dispatch_of(program: Program, call: Span) -> Dispatch | None:
    file = program.file(call.path)
    if file is None:
        return None
    site = file.at(file.module.node_at(*file.source.offsets(call)))
    try:
        program.evaluator.renew_budget()
        # A function of the project sees the reply before its caller does.
        require(not any(isinstance(way, Function) for way in options(describe_call(site).callee())))
        verdict = _ReplyTrace(program).run(site)
    except (NotUnderstood, RecursionError, TooLargeError):
        verdict = None
    program.note_evaluated_files()
    return None if program.corpus.consulted.unread else verdict


class _ReplyTrace:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._dispatchers = Dispatchers()
        self._seen: set[tuple[Node, Part]] = set()
        self._pending: list[tuple[Site, Part]] = []
        self._reads_text = False
        self._shows_calls = False

    def run(self, call: Site) -> Dispatch | None:
        self._follow(call, Part.REPLY)
        texts = set()
        while self._pending:
            site, part = self._pending.pop()
            require(len(self._seen) < MAX_STEPS and not site.module.root.has_error)
            texts.add(site.source.text)
            # Inside a tool's branch, anything may be done with its arguments.
            if part is not Part.ARGUMENTS or not self._dispatchers.guards(site):
                self._step(site, part)
        self._dispatchers.check_the_rest()
        if self._dispatchers.spans:
            return Dispatch(min(self._dispatchers.spans), True, tuple(sorted(self._dispatchers.handled)))
        speaks_of_calls = any(word in text for text in texts for word in CALL_WORDS)
        return Dispatch(call.span, False) if self._reads_text and not (self._shows_calls or speaks_of_calls) else None

    def _follow(self, site: Site, part: Part) -> None:
        if (site.node, part) not in self._seen:
            self._seen.add((site.node, part))
            # Arguments wait until all the branches are known.
            self._pending.insert(0 if part is Part.ARGUMENTS else len(self._pending), (site, part))

    def _step(self, site: Site, part: Part) -> None:
        node, outer = site.node, site.at(site.node.parent)
        parent, kind = outer.node, outer.node.type
        if kind in WRAPPERS:
            self._follow(outer, part)
        elif kind in ACCESSES and child(parent, "object") == node:
            self._access(outer, part)
        elif kind == "subscript_expression" and part is Part.NAME:
            self._dispatchers.look_up(outer)
        elif kind == "switch_statement" and part is Part.NAME:
            self._dispatchers.switch(outer)
        elif kind == "binary_expression":
            self._operate(outer, node, part)
        elif kind == "ternary_expression":
            if child(parent, "condition") != node:
                self._follow(outer, part)
        elif kind in ("variable_declarator", "assignment_expression", "for_in_statement"):
            if (target := child(parent, "name") or child(parent, "left")) != node:
                require(kind != "assignment_expression" or holder_of(parent).type == "expression_statement")
                self._bind(site.at(target), part)
        elif kind in ("pair", "object", "array", "spread_element"):
            require(part is not Part.ARGUMENTS)
            self._follow(outer, Part.HELD)
        elif kind == "arguments":
            self._pass(site.at(parent.parent), node, part)
        elif kind == "template_substitution":
            self._word(site.at(parent.parent), part)
        elif kind in ("return_statement", "arrow_function") and (function := function_around(node)):
            self._return(site.at(function), part)
        else:
            require(kind in _TESTS)

    def _part_after(self, part: Part, key: str) -> Part | None:
        """None if what has this key holds no tool call."""
        require(part is not Part.NAME and (part is not Part.HELD or key == "length"))
        if part is Part.ARGUMENTS:
            return part
        is_text = key in TEXT_KEYS or (key == "content" and part is Part.CHOICE)
        self._reads_text |= is_text
        self._shows_calls |= _PART_AFTER.get(key) in (Part.NAME, Part.ARGUMENTS)
        return None if is_text or key in KEYS_WITHOUT_CALLS or key == "length" else _PART_AFTER.get(key, part)

    def _access(self, access: Site, part: Part) -> None:
        key = access.module.text(child(access.node, "property")) or constant(access.part("index")) or ""
        call = access.at(holder_of(access.node))
        if call.node.type != "call_expression" or callee_of(call.node) != access.node:
            if inner := self._part_after(part, key):
                self._follow(access, inner)
        elif part is Part.HELD and key != "slice":
            require(key == "push")
        else:
            require(part is not Part.NAME and key in (*_KEEPING, *_WITH_CALLBACK))
            if key in _WITH_CALLBACK:
                function = self._function(call.at(next(iter(arguments_of(call.node)), None)))
                require(len(parameters_of(function.node)) < 3)
                self._enter(function, 0, part)
            if key in _KEEPING:
                self._follow(call, part)

    def _operate(self, site: Site, operand: Node, part: Part) -> None:
        operator = site.module.text(child(site.node, "operator"))
        left, right = child(site.node, "left"), child(site.node, "right")
        if operator in ("??", "||", "&&"):
            self._follow(site, part)
        elif operator == "+":
            self._word(site, part)
        elif part is Part.NAME:
            require(operator in ("===", "=="))
            self._dispatchers.compare(site, site.at(right if operand == left else left))
        else:
            require(operator in ("===", "==", "!==", "!=", "in") and part is not Part.ARGUMENTS)

    def _word(self, text: Site, part: Part) -> None:
        """It is put into a text, which may only be logged or be a refusal."""
        self._shows_calls = True
        call = next((node for node in ancestors(text.node) if node.type in CALLS or node.type in FUNCTIONS), text.node)
        require(only_reports(text.module, call) or (part is Part.NAME and says_so(text.module, text.node)))

    def _bind(self, target: Site, part: Part) -> None:
        node, module = target.node, target.module
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            declaration = declaration_of(module, target.text, node)
            if declaration is None:
                raise NotUnderstood
            require(_is_private(declaration))
            for reference in references_to(module, declaration):
                self._follow(target.at(reference), part)
        elif node.type in ("object_pattern", "array_pattern"):
            for entry in children(node):
                key = (
                    module.key(child(entry, "key") or child(entry, "left") or entry)
                    if node.type == "object_pattern"
                    else ""
                )
                if inner := self._part_after(part, key):
                    self._bind(target.at(child(entry, "value") or entry), inner)
        else:
            inner_target = child(node, "pattern") or child(node, "left")
            require(
                inner_target
                and not any(entry.type in ("accessibility_modifier", "readonly") for entry in node.children)
            )
            self._bind(target.at(inner_target), part)

    def _pass(self, site: Site, argument: Node, part: Part) -> None:
        module, written = site.module, site.module.dotted(site.node)
        self._program.evaluator.renew_budget()
        if only_reports(module, site.node):
            self._shows_calls = True
        elif written in ("JSON.parse", "JSON.stringify", "Promise.all"):
            self._follow(site, Part.HELD if written == "JSON.stringify" and part is not Part.ARGUMENTS else part)
        elif module.called(site.node) == "push":
            require(part is not Part.ARGUMENTS)
            self._store(site.at(child(callee_of(site.node), "object")))
        elif not (part is Part.HELD and self._program.catalog.sink_of(describe_call(site))):
            require(argument.type != "spread_element")
            self._enter(self._function(site.at(callee_of(site.node))), arguments_of(site.node).index(argument), part)

    def _store(self, array: Site) -> None:
        """Only in one that is made here, since any other has further names."""
        declaration = declaration_of(array.module, array.text, array.node)
        start = child(declaration.parent, "value") if declaration and declaration.parent else None
        require(start and start.type == "array")
        self._bind(array, Part.HELD)

    def _function(self, callee: Site) -> Site:
        function = callee.value()
        if not isinstance(function, Function) or may_be_overridden(self._program, function.location):
            raise NotUnderstood
        return function.location.within(self._program.evaluator.root)

    def _enter(self, function: Site, position: int, part: Part) -> None:
        parameters = parameters_of(function.node)
        require(not any(function.at(node).text.startswith("...") for node in parameters))
        require(not any(node.type == "identifier" for node in function.module.mentions_in("arguments", function.node)))
        for parameter in parameters[position : position + 1]:
            self._bind(function.at(parameter), part)

    def _return(self, function: Site, part: Part) -> None:
        module, taker = function.module, holder_of(holder_of(function.node))
        if taker.type in CALLS and module.called(taker) in _WITH_CALLBACK:
            if module.called(taker) in ("map", "flatMap"):
                require(part is not Part.NAME)
                self._follow(function.at(taker), part)
            return
        name = function_name(module, function.node)
        require(name and "generator" not in function.node.type)
        mentions = [file.at(node) for file in self._program.mentioning(name) for node in file.module.mentions(name)]
        uses = [mention for mention in mentions if not _is_only_named(mention.node)]
        # A function that nothing here calls gives the reply to code that we cannot see.
        require(uses)
        for call in map(call_at, uses):
            if call is None:
                raise NotUnderstood
            self._follow(call, part)


def _is_only_named(mention: Node) -> bool:
    """Where it is declared, or imported under the same name."""
    holder = holder_of(mention)
    return child(holder, "name") == mention and child(holder, "alias") is None


def _is_private(declaration: Node) -> bool:
    """Other files see what is exported, and a `var` is seen outside its block."""
    scope = scope_of(declaration)
    around = takewhile(lambda node: node != scope, ancestors(declaration))
    return not any(node.type in ("variable_declaration", "export_statement") for node in around)
