"""What a variable holds at a statement, found by reading backwards through only those that write it."""

import re
from collections.abc import Callable
from functools import cache, partial

import libcst as cst
from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.assignments import mutate, unpack
from promptlint.languages.python.changers import changers, functions_changing, only_mutates
from promptlint.languages.python.conditions import is_surely_reached, may_run, reachable
from promptlint.languages.python.early_calls import early_call
from promptlint.languages.python.frames import Changed, Class, Context, Frame, Function, Module, Self, line_location
from promptlint.languages.python.modules import find_module, module_file, outline_of
from promptlint.languages.python.other_modules import after_changes, changes_to
from promptlint.languages.python.outline import MUTATORS, Statement
from promptlint.languages.python.parameters import unbound_parameter
from promptlint.languages.python.syntax import dotted_name, node_of, walk
from promptlint.languages.python.usual_path import is_skipped, takes_one
from promptlint.values import containers
from promptlint.values.merge import merge
from promptlint.values.types import (
    ABSENT,
    Call,
    Choice,
    Const,
    Item,
    Location,
    Map,
    Seq,
    Str,
    TooLargeError,
    Unknown,
    Unusual,
    Value,
    choice,
    concat,
    map_options,
    options,
    ready,
)

MAX_LOOP_TURNS = 200

_STRIDE = 40
_CHANGEABLE = (Str, Seq, Map)
_LEAVING = ("return", "raise", "continue", "break")
_LEAVING_LOOP = re.compile(r"\b(?:return|break)\b")
_CHANGED_LATER = re.compile(rf"\.(?:{'|'.join(MUTATORS)})\(|\([^\n=]*\)\s*=(?!=)|\s*[+|]=")

_Operation = Callable[[Value], Value]


def value_before(name: str, statement: Statement, context: Context) -> Value:
    """`ABSENT` if nothing in the project binds the name. A dotted name is only followed within its function."""
    block = statement.parent
    if block is None:
        return ABSENT
    if (scope := statement.scope).keyword == "def" and not changers(scope, name):
        return _on_entering(name, scope, context)
    first = statement.clauses[0].index
    earlier = [writer for writer in changers(block, name) if writer.index < first]
    # Working up to it in strides keeps a thousand `+=` from being a thousand levels of recursion.
    for writer in earlier[_STRIDE::_STRIDE]:
        _after(name, writer, context)
    return _after(name, earlier[-1], context) if earlier else _on_entering(name, block, context)


def value_at_end(name: str, block: Statement, context: Context) -> Value:
    writers = changers(block, name)
    return _after(name, writers[-1], context) if writers else _on_entering(name, block, context)


def value_on_leaving(name: str, block: Statement, context: Context, keyword: str = "return") -> Value:
    """At the end of a function, or of a loop's turn with `continue`, whichever way it is left."""
    exits = list(reachable(keyword, block, context))
    ends = [value_before(name, statement, context) for statement in exits]
    if not exits or not is_surely_reached(exits[-1], block, context):
        ends.append(value_at_end(name, block, context))
    return _merged(ends)


def _merged(values: list[Value], unusual: Unusual | None = None) -> Value:
    """As `merge`, where the values may be one object after different calls of its methods."""
    values = list(dict.fromkeys(values))
    changed = next((value for value in values if isinstance(value, Changed)), None)
    if changed is None or len(values) == 1:
        return merge(values, unusual)
    if any(getattr(value, "original", value) is not changed.original for value in values):
        return merge(values)

    @cache
    def written(name: str) -> Value:
        ways = [value.written(name) if isinstance(value, Changed) else ABSENT for value in values]
        if all(way is ABSENT for way in ways):
            return ABSENT
        return merge([changed.initial(name) if way is ABSENT else way for way in ways])

    return replace(changed, written=written)


def global_value(name: str, module: Statement, context: Context, reader: Statement) -> Value:
    """A global as a function or an importer sees it: after the module has run, and perhaps changed by other code."""
    root, files = context.evaluator.root, context.evaluator.files
    value = _own_global(name, module, root)
    if not any(isinstance(option, _CHANGEABLE) for option in options(value)):
        return value

    if not (changes := changes_to(files, name, module)):
        return value
    return root.remembered((module, name, reader), lambda: after_changes(value, changes, reader, root), value)


def _own_global(name: str, module: Statement, root: Context) -> Value:
    if (found := root.memo.get((module, name, "global"))) is not None:
        return found

    def compute() -> Value:
        value = value_at_end(name, module, root)
        functions = [function for _, function in functions_changing(module, name)] if root.evaluator.callers else []
        if functions:
            value = _after_every_call(name, value, functions, root)
        if name in module.outline.rebound_globals and not functions:
            return choice((value, Unknown(line_location(module))))
        if isinstance(value, Seq | Map | Choice):
            for offset in module.outline.mentions(name, 0, module.end):
                changer = _CHANGED_LATER.match(module.outline.code, offset + len(name)) and module.outline.statement_at(
                    offset
                )
                if changer and changer.scope is not module:
                    return containers.opened(value, line_location(changer))
        return value

    return root.remembered((module, name, "global"), compute, Unknown(line_location(module)))


def _after_every_call(name: str, value: Value, functions: list[Statement], root: Context) -> Value:
    """A registry with all that the project registers, or a singleton with what it is set to."""
    for function in functions:
        is_filled = isinstance(value, Seq | Map)
        calls = root.evaluator.callers.contexts(function) if is_filled and root.evaluator.callers else []
        for inside in calls or [root]:
            names = {**inside.bound.get(function, {}), name: ready(value)}
            after = value_on_leaving(name, function, inside.binding(function, names))
            value = after if calls else merge([value, after])
    return value


def module_attribute(path: str, name: str, context: Context, location: Location, reader: Statement) -> Value:
    files = context.evaluator.files
    submodule = path.endswith("__init__.py") and module_file(files, path.removesuffix("__init__.py") + name)
    try:
        value = global_value(name, outline_of(files, path).module, context, reader)
    except TooLargeError:
        raise
    except UnreadableError as error:
        context.evaluator.broken[getattr(error, "path", path)] = error
        return Unknown(location)
    is_unresolved = value is ABSENT or isinstance(value, Unknown)
    return Module(submodule, location) if submodule and is_unresolved else value


def _after(name: str, statement: Statement, context: Context) -> Value:
    first = statement.clauses[0]
    if (found := context.memo.get((first, name))) is not None:
        return found
    return context.remembered((first, name), lambda: _effect(name, first, context), Unknown(line_location(first)))


def _effect(name: str, statement: Statement, context: Context) -> Value:
    keyword = statement.keyword
    if keyword in ("def", "class"):
        return (Function if keyword == "def" else Class)(statement, context)
    is_written = any(name in clause.written or clause.writers(name) for clause in statement.clauses)
    if not is_written:
        old = value_before(name, statement, context)
        if not (any(map(_is_mutable, options(old))) or functions_changing(statement.scope, name)):
            return old
        if statement.header_end == statement.end:
            node = node_of(statement)
            node = node.value if isinstance(node, cst.Expr) else node
            node = node.expression if isinstance(node, cst.Await) else node
            if old is ABSENT or not isinstance(node, cst.Call):
                return old
            return context.evaluator.after_call(name, old, node, context.at(statement))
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


def _is_mutable(value: Value) -> bool:
    return isinstance(value, Seq | Map) or _is_own_instance(value)


def _is_own_instance(value: Value) -> bool:
    return isinstance(value, Call) and not isinstance(value, Self) and isinstance(value.callee(), Class)


def _after_branches(name: str, statement: Statement, context: Context) -> Value:
    clauses = statement.children if statement.keyword == "match" else statement.clauses
    last = clauses[-1]
    is_exhaustive = statement.keyword == "try" or (statement.keyword == "if" and last.keyword == "else")
    if last.keyword == "finally" and last.writers(name):
        return value_at_end(name, last, context)
    if statement.keyword in ("if", "match"):
        verdicts = {clause: may_run(clause, context) for clause in clauses}
        clauses = [clause for clause in clauses if verdicts[clause] is not False]
        is_exhaustive |= True in verdicts.values()
    elif statement.keyword == "try":
        has_else = any(clause.keyword == "else" for clause in clauses)
        clauses = [clause for clause in clauses[has_else:] if clause.keyword != "finally"]
    leaving = _LEAVING if statement.keyword not in ("for", "while") else ()
    staying = [clause for clause in clauses if clause.children and clause.children[-1].keyword not in leaving]
    ends = [value_at_end(name, clause, context) for clause in staying]
    tests = [partial(is_skipped, clause, context) for clause in staying]
    if not is_exhaustive or not ends:
        ends.append(value_before(name, statement, context))
        tests.append(partial(takes_one, clauses, context))
    unusual = {end: test for end, test in zip(ends, tests, strict=True) if ends.count(end) == 1}
    if statement.keyword == "try" and any(child.keyword in ("import", "from") for child in statement.children):
        ends = ends[:1]
    return _merged([end for end in ends if end is not ABSENT], unusual)


def _after_loop(name: str, loop: Statement, context: Context) -> Value | None:
    """Runs a loop over a known list, turn by turn. None for any other loop."""
    may_leave = _LEAVING_LOOP.search(loop.outline.code, loop.start, loop.end)
    if may_leave or not isinstance(node := node_of(loop), cst.For):
        return None
    frame = context.at(loop)
    listed = frame.evaluate(node.iter)
    turns_outside = sum(block.keyword == "for" for block in context.bound)
    if not isinstance(listed, Seq) or len(listed.items) > MAX_LOOP_TURNS or turns_outside:
        return None
    if not listed.is_exact and all(item.spread for item in listed.items):
        return None
    value = value_before(name, loop, context)
    for item in listed.items:
        # A text or a list that grows on each turn is worth any number of them.
        if context.evaluator.is_exhausted and not isinstance(value, Str | Seq):
            return None
        names = {name: value} | unpack(node.target, containers.one_of(item), item.location)
        inside = context.binding(loop, {key: ready(names[key]) for key in names})
        after = value_on_leaving(name, loop, inside, "continue")
        value = _after_some_turns(value, after, item) if item.optional or item.spread else after
    return Seq(value.items, value.location, listed.unordered) if isinstance(value, Seq) and listed.unordered else value


def _after_some_turns(before: Value, after: Value, item: Item) -> Value:
    """For an item of a loop that may be missing, or that stands for any number of them."""
    if item.spread and isinstance(before, Seq) and isinstance(after, Seq) and after.items != before.items:
        return Seq((*before.items, item), before.location, before.unordered)
    return _merged([before, after])


def _on_entering(name: str, block: Statement, context: Context) -> Value:
    if name in context.bound.get(block, ()):
        return context.bound[block][name]()
    keyword = block.keyword
    if keyword == "module" and "." in name:
        owner, _, attribute = name.rpartition(".")
        imported = value_at_end(owner, block, context)
        is_module = isinstance(imported, Module)
        return (
            context.evaluator.attribute(imported, attribute, context.at(block), line_location(block))
            if is_module
            else ABSENT
        )
    if keyword == "module":
        return _star_imported(name, block, context)
    if keyword == "def":
        return context.remembered((block, name, "entry"), lambda: _from_outside(name, block, context), ABSENT)
    if name in block.written and keyword in ("for", "with"):
        return context.remembered((block, name, "entry"), lambda: _target(name, block, context), ABSENT)
    if keyword in ("else", "finally") and block.clauses[0].keyword == "try":
        return value_at_end(name, block.clauses[0], context)
    value = value_before(name, block, context)
    if keyword in ("for", "while") and block not in context.bound and _is_changed_by(block, name, value, context):
        # An earlier turn may have changed it.
        unknown = Unknown(line_location(block))
        if isinstance(value, Str) and only_mutates(block, name):
            return concat((value, unknown))
        return (
            choice((value, unknown)) if isinstance(value, Const | Str) else containers.opened(value, unknown.location)
        )
    return value


def _is_changed_by(loop: Statement, name: str, value: Value, context: Context) -> bool:
    if loop.writers(name):
        return True
    if not isinstance(value, Seq | Map) or not changers(loop, name):
        return False
    return value_at_end(name, loop, context.binding(loop, {name: ready(value)})) is not value


def _target(name: str, block: Statement, context: Context) -> Value:
    node, frame, location = node_of(block), context.at(block), line_location(block)
    if isinstance(node, cst.For):
        named = (part for part, _ in walk(node.target) if isinstance(part, cst.Name) and part.value == name)
        location = frame.location(next(named, node.target))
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
    if parameter := unbound_parameter(name, function, context):
        return parameter
    outer = next(block for block in function.ancestors() if block.keyword in ("def", "module"))
    if outer.keyword != "def":
        call = early_call(function, name)
        return value_before(name, call, context.evaluator.root) if call else global_value(name, outer, context, outer)
    # A nested function is mostly called from the block that defines it, which may be a branch that returns.
    block = function.parent if function.parent and function.scope is outer else outer
    is_written_later = any(writer.start >= block.end for writer in outer.writers(name))
    return value_at_end(name, outer if is_written_later else block, context)


def _simple_effect(name: str, node: cst.CSTNode | None, frame: Frame) -> Value | None:
    """None if the statement turns out to leave the name alone."""
    statement = frame.statement
    location = line_location(statement)

    def change(target: cst.BaseExpression, operation: _Operation) -> Value | None:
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
            old = value_before(name, statement, frame.context)
            if _is_own_instance(old):
                return frame.context.evaluator.after_call(name, old, call, frame)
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
    value = module_attribute(path, names[name], context, location, statement)
    return map_options(value, lambda option: Unknown(location) if option is ABSENT else option)


def _star_imported(name: str, module: Statement, context: Context) -> Value:
    found: Value = ABSENT
    for statement in reversed(module.outline.star_imports):
        level, dotted, _ = statement.imports
        path = find_module(context.evaluator.files, module.outline.source.path, level, dotted or "")
        if path and (value := module_attribute(path, name, context, line_location(statement), statement)) is not ABSENT:
            found = value
            # A module that imports the name back from this one says nothing about it.
            if not isinstance(value, Unknown) or value.dotted:
                break
    return found
