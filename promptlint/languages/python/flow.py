"""What a variable holds at a statement, found by reading backwards through only those that write it."""

import re
from collections.abc import Callable

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.assignments import mutate, unpack
from promptlint.languages.python.frames import Class, Context, Frame, Function, Module, line_location
from promptlint.languages.python.modules import find_module, module_file, outline_of
from promptlint.languages.python.outline import MUTATORS, Statement
from promptlint.languages.python.signatures import has_decorator, is_method, signature_of, some_instance
from promptlint.languages.python.syntax import dotted_name, node_of
from promptlint.values import containers
from promptlint.values.merge import merge
from promptlint.values.types import (
    ABSENT,
    Choice,
    Location,
    Map,
    Parameter,
    Range,
    Seq,
    TooLargeError,
    Unknown,
    Value,
    choice,
    map_options,
    once,
    ready,
    truth,
)

MAX_LOOP_TURNS = 200

_STRIDE = 40
_LEAVING = ("return", "raise", "continue", "break")
_LEAVING_WORD = re.compile(rf"\b(?:{'|'.join(_LEAVING)})\b")
_VARIABLE = re.compile(r"(?<![\w.])(?!(?:if|elif|not|is|in|and|or)\b)[a-z_]\w*")
_CHANGED_LATER = re.compile(rf"\.(?:{'|'.join(MUTATORS)})\(|\([^\n=]*\)\s*=(?!=)|\s*[+|]=")


def value_before(name: str, statement: Statement, context: Context) -> Value:
    """`ABSENT` if nothing in the project binds the name. A dotted name is only followed within its function."""
    block = statement.parent
    if block is None:
        return ABSENT
    first = statement.clauses[0].index
    earlier = [writer for writer in block.writers(name) if writer.index < first]
    # Working up to it in strides keeps a thousand `+=` from being a thousand levels of recursion.
    for writer in earlier[_STRIDE::_STRIDE]:
        _after(name, writer, context)
    return _after(name, earlier[-1], context) if earlier else _on_entering(name, block, context)


def value_at_end(name: str, block: Statement, context: Context) -> Value:
    writers = block.writers(name)
    return _after(name, writers[-1], context) if writers else _on_entering(name, block, context)


def global_value(name: str, module: Statement, context: Context) -> Value:
    """A global as a function or an importer sees it: after the module has run, and perhaps changed by a function."""
    root = context.evaluator.root

    def compute() -> Value:
        value = value_at_end(name, module, root)
        code = module.outline.code
        if name in module.outline.rebound_globals:
            rebinders = [function for function in module.children if _rebinds(function, name)]
            rebound = [value_at_end(name, function, root) for function in rebinders if root.evaluator.callers]
            return choice((value, *rebound, Unknown(line_location(module))))
        if isinstance(value, Seq | Map | Choice):
            for offset in module.outline.mentions(name, 0, module.end):
                changer = _CHANGED_LATER.match(code, offset + len(name)) and module.outline.statement_at(offset)
                if changer and changer.scope is not module:
                    return containers.opened(value, line_location(changer))
        return value

    return root.remembered((module, name, "global"), compute, Unknown(line_location(module)))


def _rebinds(function: Statement, name: str) -> bool:
    declared = (child.code for child in function.children if child.keyword == "global")
    return function.keyword == "def" and bool(function.writers(name)) and any(name in code for code in declared)


def module_attribute(path: str, name: str, context: Context, location: Location) -> Value:
    files = context.evaluator.files
    submodule = path.endswith("__init__.py") and module_file(files, path.removesuffix("__init__.py") + name)
    try:
        value = global_value(name, outline_of(files, path).module, context)
    except TooLargeError:
        raise
    except UnreadableError as error:
        context.evaluator.broken[getattr(error, "path", path)] = error
        return Unknown(location)
    is_unresolved = value is ABSENT or isinstance(value, Unknown)
    return Module(submodule, location) if submodule and is_unresolved else value


def may_run(clause: Statement, context: Context) -> bool | None:
    """Whether a clause of an `if` is the one taken, where the arguments of the current call decide it."""
    is_reached: bool | None = True
    for candidate in clause.clauses[: clause.clauses.index(clause) + 1]:
        holds = _condition(candidate, context) if candidate.keyword != "else" else True
        if candidate is clause:
            return False if holds is False else is_reached and holds
        if holds:
            return False
        is_reached = None if holds is None else is_reached
    return None


def _condition(clause: Statement, context: Context) -> bool | None:
    bound = {name for block in clause.ancestors() for name in context.bound.get(block, ())} - {"self", "cls"}
    if not (context.evaluator.callers or (bound and bound.issuperset(_VARIABLE.findall(clause.code)))):
        return None
    node = node_of(clause)
    if not isinstance(node, cst.If):
        return None
    return truth(
        context.remembered(clause, lambda: context.at(clause).evaluate(node.test), Unknown(line_location(clause)))
    )


def _after(name: str, statement: Statement, context: Context) -> Value:
    first = statement.clauses[0]
    return context.remembered((first, name), lambda: _effect(name, first, context), Unknown(line_location(first)))


def _effect(name: str, statement: Statement, context: Context) -> Value:
    keyword = statement.keyword
    if keyword in ("def", "class"):
        return (Function if keyword == "def" else Class)(statement, context)
    if keyword == "with":
        return value_at_end(name, statement, context)
    if keyword == "for" and (unrolled := _after_loop(name, statement, context)) is not None:
        return unrolled
    if statement.header_end < statement.end:
        return _after_branches(name, statement, context)
    if keyword in ("import", "from"):
        value = _imported(name, statement, context)
    else:
        value = _simple_effect(name, node_of(statement), context.at(statement))
    return value_before(name, statement, context) if value is None else value


def _after_branches(name: str, statement: Statement, context: Context) -> Value:
    clauses = statement.children if statement.keyword == "match" else statement.clauses
    last = clauses[-1]
    is_exhaustive = statement.keyword == "try" or (statement.keyword == "if" and last.keyword == "else")
    if last.keyword == "finally" and last.writers(name):
        return value_at_end(name, last, context)
    if statement.keyword == "if":
        verdicts = {clause: may_run(clause, context) for clause in clauses}
        clauses = [clause for clause in clauses if verdicts[clause] is not False]
        is_exhaustive |= True in verdicts.values()
    elif statement.keyword == "try":
        has_else = any(clause.keyword == "else" for clause in clauses)
        clauses = [clause for clause in clauses[has_else:] if clause.keyword != "finally"]
    leaving = _LEAVING if statement.keyword not in ("for", "while") else ()
    ends = [
        value_at_end(name, clause, context)
        for clause in clauses
        if clause.children and clause.children[-1].keyword not in leaving
    ]
    if not is_exhaustive or not ends:
        ends.append(value_before(name, statement, context))
    if statement.keyword == "try" and any(child.keyword in ("import", "from") for child in statement.children):
        ends = ends[:1]
    return merge([end for end in ends if end is not ABSENT])


def _after_loop(name: str, loop: Statement, context: Context) -> Value | None:
    """Runs a loop over a known list, turn by turn. None for any other loop."""
    may_leave = _LEAVING_WORD.search(loop.outline.code, loop.start, loop.end)
    if may_leave or not isinstance(node := node_of(loop), cst.For):
        return None
    frame = context.at(loop)
    listed = frame.evaluate(node.iter)
    turns_outside = sum(block.keyword == "for" for block in context.bound)
    if not (isinstance(listed, Seq) and listed.is_exact and len(listed.items) <= MAX_LOOP_TURNS and not turns_outside):
        return None
    value = value_before(name, loop, context)
    for item in listed.items:
        names = {name: value} | unpack(node.target, item.value, item.location)
        value = value_at_end(name, loop, context.binding(loop, {key: ready(names[key]) for key in names}))
    return Seq(value.items, value.location, listed.unordered) if isinstance(value, Seq) and listed.unordered else value


def _on_entering(name: str, block: Statement, context: Context) -> Value:
    if name in context.bound.get(block, ()):
        return context.bound[block][name]()
    keyword = block.keyword
    if keyword == "module":
        return _star_imported(name, block, context)
    if keyword == "def":
        return context.remembered((block, name, "entry"), lambda: _from_outside(name, block, context), ABSENT)
    if name in block.written and keyword in ("for", "with"):
        return context.remembered((block, name, "entry"), lambda: _target(name, block, context), ABSENT)
    if keyword in ("else", "finally") and block.clauses[0].keyword == "try":
        return value_at_end(name, block.clauses[0], context)
    value = value_before(name, block, context)
    if keyword in ("for", "while") and block not in context.bound and block.writers(name):
        # An earlier turn may have added to it.
        return containers.opened(value, line_location(block))
    return value


def _target(name: str, block: Statement, context: Context) -> Value:
    node, frame, location = node_of(block), context.at(block), line_location(block)
    if isinstance(node, cst.For):
        item = containers.any_item(frame.evaluate(node.iter), location)
        return unpack(node.target, item, location).get(name, Unknown(location))
    for opened in node.items if isinstance(node, cst.With) else ():
        if opened.asname and dotted_name(opened.asname.name) == name:
            return frame.evaluate(opened.item)
    return Unknown(location)


def _from_outside(name: str, function: Statement, context: Context) -> Value:
    if "." in name:
        owner, _, attribute = name.rpartition(".")
        value = _on_entering(owner, function, context)
        return context.evaluator.attribute(value, attribute, context.at(function), line_location(function))
    if parameter := _parameter(name, function, context):
        return parameter
    outer = next(block for block in function.ancestors() if block.keyword in ("def", "module"))
    return value_at_end(name, outer, context) if outer.keyword == "def" else global_value(name, outer, context)


def _parameter(name: str, function: Statement, context: Context) -> Value | None:
    """The value of an unbound parameter. The signature is parsed only if its default or annotation is needed."""
    found = function.parameters.get(name)
    if found is None:
        return None
    if is_method(function) and name == next(iter(function.parameters)):
        owner = Class(function.scope, context)
        return owner if has_decorator(function, "classmethod") else some_instance(owner)

    callers = context.evaluator.callers
    if callers and function not in context.bound and (passed := callers.passed(function, name)) is not ABSENT:
        return passed

    def evaluate(part: str) -> Value:
        parameter = next((named for named in signature_of(function).named if named.name.value == name), None)
        node = getattr(parameter, part, None)
        node = node.annotation if isinstance(node, cst.Annotation) else node
        return context.at(function).naming(parameter, name).evaluate(node) if parameter and node else ABSENT

    called_as = function.scope.name if function.name == "__init__" else function.name
    unknown = Unknown(
        Range(function.outline.source, found.offset, found.offset + len(name)),
        parameter=Parameter(name, called_as, function.outline.source.path, function.start),
        kind=once(lambda: evaluate("annotation")) if found.is_annotated else None,
    )
    return choice((evaluate("default"), unknown)) if found.default not in ("", "None") else unknown


def _simple_effect(name: str, node: cst.CSTNode | None, frame: Frame) -> Value | None:
    """None if the statement turns out to leave the name alone."""
    statement = frame.statement
    location = line_location(statement)

    def change(target: cst.BaseExpression, operation: Callable[[Value], Value]) -> Value | None:
        path: list[Value] = []
        while isinstance(target, cst.Subscript):
            index = target.slice[0].slice
            path.insert(0, frame.evaluate(index.value) if isinstance(index, cst.Index) else Unknown(location))
            target = target.value
        if dotted_name(target) != name:
            return None
        old = value_before(name, statement, frame.context)
        return containers.change_at(Unknown(location) if old is ABSENT else old, path, operation, location)

    if isinstance(node, cst.Assign | cst.AnnAssign) and node.value:
        targets = [assignment.target for assignment in node.targets] if isinstance(node, cst.Assign) else [node.target]
        assigned = naming_target(targets[-1], node.value, frame).entry(node.value).value
        for target in targets:
            if dotted_name(target) == name:
                return assigned()
            if isinstance(target, cst.Tuple | cst.List):
                return unpack(target, assigned(), location).get(name)
            if isinstance(target, cst.Subscript):
                return change(target, lambda old: assigned())
    elif isinstance(node, cst.AugAssign):
        added = naming_target(node.target, node.value, frame).entry(node.value).value
        if isinstance(node.operator, cst.AddAssign):
            return change(node.target, lambda old: containers.add(old, added(), location))
        return change(
            node.target, lambda old: containers.updated(old, added()) if isinstance(old, Map) else Unknown(location)
        )
    elif isinstance(node, cst.Expr) and isinstance(call := node.value, cst.Call):
        if isinstance(call.func, cst.Attribute) and call.func.attr.value in MUTATORS:
            described = describe_call(call, frame.naming(call, name.rpartition(".")[2]))
            return change(call.func.value, lambda old: mutate(old, described))
    elif isinstance(node, cst.TypeAlias):
        return frame.evaluate(node.value) if node.name.value == name else None
    elif isinstance(node, cst.Del):
        return change(node.target, lambda old: ABSENT)
    return None


def naming_target(target: cst.BaseExpression, value: cst.BaseExpression, frame: Frame) -> Frame:
    """The frame for an assigned value, whose text takes the name of what it is assigned to."""
    name = dotted_name(target).rpartition(".")[2]
    if isinstance(target, cst.Subscript) and isinstance(index := target.slice[0].slice, cst.Index):
        name = index.value.raw_value if isinstance(index.value, cst.SimpleString) else name.removesuffix("[]")
    scope = frame.statement.scope
    return frame.naming(value, name, owner=scope.name if scope.keyword == "class" else "")


def _imported(name: str, statement: Statement, context: Context) -> Value | None:
    files, importer, location = context.evaluator.files, statement.outline.source.path, line_location(statement)
    level, module, names = statement.imports
    if name not in names:
        return None
    if module is None:
        path = find_module(files, importer, 0, names[name])
        return Module(path, location) if path else Unknown(location, names[name])
    full = f"{module}.{names[name]}".lstrip(".")
    path = find_module(files, importer, level, module)
    if path in (None, importer) and (submodule := find_module(files, importer, level, full)):
        return Module(submodule, location)
    if path is None:
        return Unknown(location, "." * level + full)
    value = module_attribute(path, names[name], context, location)
    return map_options(value, lambda option: Unknown(location) if option is ABSENT else option)


def _star_imported(name: str, module: Statement, context: Context) -> Value:
    found: Value = ABSENT
    for statement in reversed(module.outline.star_imports):
        level, dotted, _ = statement.imports
        path = find_module(context.evaluator.files, module.outline.source.path, level, dotted or "")
        if path and (value := module_attribute(path, name, context, line_location(statement))) is not ABSENT:
            found = value
            # A module that imports the name back from this one says nothing about it.
            if not isinstance(value, Unknown) or value.dotted:
                break
    return found
