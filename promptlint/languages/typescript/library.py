"""The parts of JavaScript's library, and of a few common packages, that texts and lists are built with."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from textwrap import dedent

from promptlint.errors import UnreadableError
from promptlint.languages.typescript.members import member
from promptlint.languages.typescript.naming import origin_of
from promptlint.languages.typescript.sites import Function, Site
from promptlint.languages.typescript.variables import is_true
from promptlint.values import strings
from promptlint.values.containers import item_at, key_of, one_of, updated
from promptlint.values.json_text import JsonWriter
from promptlint.values.slicing import sliced
from promptlint.values.templates import file_text, with_holes_in_files
from promptlint.values.types import (
    ABSENT,
    Call,
    Const,
    Entry,
    Item,
    Literal,
    Map,
    Seq,
    Serialized,
    Str,
    TextOrigin,
    Unknown,
    Value,
    choice,
    concat,
    constant,
    is_none,
    items_of,
    known,
    leaves,
    literal,
    options,
    ready,
)

_TRIMS: dict[str, Callable[[str], str]] = {"trim": str.strip, "trimStart": str.lstrip, "trimEnd": str.rstrip}
DEDENTS = ("dedent", "outdent", "stripIndent", "endent", "codeBlock")
_FIRST_ARGUMENT = (
    *("Object.freeze", "structuredClone", "Promise.resolve", "Promise.all", "Array.from", "String.raw"),
    *("__importDefault", "__importStar", "__toESM", "_interopRequireDefault"),
)
# A pattern that only stands for itself, such as `/\{name\}/g`.
_PLAIN_PATTERN = re.compile(r"/((?:[\w {}<>%:-]|\\\W)+)/([a-z]*)")
MAX_MAPPED_ITEMS = 300


def function_result(call: Call, written: str, site: Site) -> Value | None:
    """For a function that is told by the name that it is written with. None for any other."""
    if written in _FIRST_ARGUMENT and len(call.arguments) == 1:
        return call.argument(0)
    if call.name in DEDENTS or (call.name == "default" and "dedent" in written):
        return strings.shrink(call.argument(0), _dedented)
    if written == "Object.assign":
        merged = Map({}, site)
        for argument in call.arguments:
            merged = updated(merged, argument.value())
        return merged
    if written in ("Object.keys", "Object.values", "Object.entries"):
        return _listed(known(call.argument(0)), call.name, site)
    if written == "Object.fromEntries":
        return _from_entries(call.argument(0), site)
    if written == "JSON.stringify":
        return _serialized(call, site)
    if written == "Set":
        return Seq(items_of(call.argument(0), site), site)
    if written == "Map" and not call.arguments:
        return Map({}, site)
    return _file_read(call, site) if call.name in ("readFileSync", "readFile") else None


def method_result(owner: Value, call: Call, site: Site) -> Value | None:
    """None for a method that is not known."""
    if isinstance(owner, Str):
        return _of_text(owner, call, site)
    if isinstance(owner, Seq):
        return _of_list(owner, call, site)
    if isinstance(owner, Map) and call.name not in owner.entries:
        if call.name == "get":
            return item_at(owner, call.argument(0), site)
        return _listed(owner, call.name, site) if call.name in ("keys", "values", "entries") else None
    return None


def _dedented(text: str) -> str:
    first, newline, rest = text.partition("\n")
    return (first + newline + dedent(rest)).strip()


def _of_text(text: Str, call: Call, site: Site) -> Value | None:
    if call.name in _TRIMS:
        return strings.shrink(text, _TRIMS[call.name])
    if call.name in ("toString", "normalize"):
        return text
    if call.name == "concat":
        return concat([text, *(argument.value() for argument in call.arguments)])
    if call.name == "split" and constant(call.argument(0)) == "\n" and len(call.arguments) == 1:
        return _lines(text, site)
    if call.name in ("slice", "substring"):
        return sliced(text, _bounds(call), site)
    return _replaced(text, call, site) if call.name in ("replace", "replaceAll") and len(call.arguments) == 2 else None


def _lines(text: Str, site: Site) -> Seq | None:
    """None if it has a hole, which may hold any number of them."""
    lines: list[list[Value]] = [[]]
    for part in text.parts:
        if not isinstance(part, Literal):
            return None
        first, *others = (Literal(line, part.location, part.origin) for line in part.text.split("\n"))
        lines[-1].append(first)
        lines += ([line] for line in others)
    return Seq(tuple(Item(concat(line), site) for line in lines), site)


def _replaced(text: Str, call: Call, site: Site) -> Value:
    old, new = constant(call.argument(0)), call.argument(1)
    is_everywhere = call.name == "replaceAll"
    pattern = call.argument(0)
    if isinstance(pattern, Unknown) and (plain := _PLAIN_PATTERN.fullmatch(pattern.location.text)):
        old, is_everywhere = re.sub(r"\\(.)", r"\1", plain[1]), "g" in plain[2]
    if not old:
        # What a pattern that we do not run takes out is taken to be a template's placeholders.
        filled = with_holes_in_files(text, site.evaluator.files)
        return strings.substitute(filled, re.compile(r"\{\{ ?\w+ ?\}\}"), lambda match: None)
    done: list[re.Match[str]] = []

    def fill(match: re.Match[str]) -> Value | str | None:
        done.append(match)
        if len(done) > 1 and not is_everywhere:
            return match[0]
        return None if isinstance(new, Function) else new

    return strings.substitute(text, re.compile(re.escape(old)), fill)


def _bounds(call: Call) -> slice | None:
    given = [call.argument(0), call.argument(1)]
    numbers = [bound.value for bound in given if isinstance(bound, Const) and not isinstance(bound.value, float)]
    return slice(*numbers) if len(numbers) == 2 else None


def _of_list(listed: Seq, call: Call, site: Site) -> Value | None:
    if call.name == "join":
        separator = call.argument(0) if call.arguments else literal(",", site, origin_of(site.module, site.node))
        return strings.join(separator, listed.items)
    if call.name == "concat":
        added = [item for argument in call.arguments for item in _flattened(Item(argument.value(), argument.location))]
        return Seq((*listed.items, *added), listed.location)
    if call.name == "slice":
        return sliced(listed, _bounds(call), site)
    if call.name == "flat":
        return Seq(tuple(inner for item in listed.items for inner in _flattened(item)), site)
    if call.name in ("sort", "toSorted", "values"):
        return listed
    if len(listed.items) > MAX_MAPPED_ITEMS or not call.arguments:
        return None
    if call.name == "filter":
        return Seq(tuple(filter(None, (_if_kept(item, call, site) for item in listed.items))), site)
    if call.name in ("map", "flatMap"):
        items = [item._replace(value=_applied(call, item, index, site)) for index, item in enumerate(listed.items)]
        flat = [inner for item in items for inner in _flattened(item)] if call.name == "flatMap" else items
        return Seq(tuple(flat), site)
    return None


def _flattened(item: Item) -> list[Item]:
    if item.spread or not any(isinstance(way, Seq | Unknown) for way in options(item.value)):
        return [item]
    return [inner._replace(optional=inner.optional or item.optional) for inner in items_of(item.value, item.location)]


def _applied(call: Call, item: Item, index: int, site: Site) -> Value:
    function = call.argument(0)
    if item.spread:
        return item.value
    if not isinstance(function, Function):
        return Unknown(site)
    given = Entry(ready(one_of(item)), item.location), Entry(ready(Const(index)), site)
    return site.evaluator.invoke(function, given, site)


def _if_kept(item: Item, call: Call, site: Site) -> Item | None:
    if call.arguments[0].location.text == "Boolean":
        ways = [way for way in options(item.value) if is_true(way) is not False]
        is_optional = item.optional or len(ways) < len(options(item.value))
        return item._replace(value=choice(ways), optional=is_optional) if ways else None
    holds = None if item.spread else is_true(_applied(call, item, 0, site))
    return None if holds is False else item._replace(optional=item.optional or holds is None)


def _listed(owner: Value, what: str, site: Site) -> Value | None:
    if not isinstance(owner, Map):
        return None
    keys, items = items_of(owner, site), []
    for key, (name, entry) in zip(keys, owner.entries.items(), strict=False):
        value = key if what == "keys" else Item(member(owner, name, site), entry.location)
        pair = Item(Seq((key, value), entry.location), entry.location)
        items.append((pair if what == "entries" else value)._replace(optional=ABSENT in options(value.value)))
    return Seq((*items, *keys[len(items) :]), site)


def _from_entries(pairs: Value, site: Site) -> Value:
    entries, rest = {}, []
    for item in items_of(pairs, site):
        if not item.spread and (key := key_of(item_at(item.value, Const(0), site))):
            value = item_at(item.value, Const(1), site)
            entries[key] = Entry(ready(choice([value, ABSENT]) if item.optional else value), item.location)
        else:
            rest.append(Unknown(site))
    return Map(entries, site, tuple(rest[:1]))


def _serialized(call: Call, site: Site) -> Value | None:
    value, spacing = call.argument(0), call.argument(2)
    if not isinstance(value, Map | Seq) or not is_none(call.argument(1)):
        return None
    indent = " " * min(int(spacing.value or 0), 10) if isinstance(spacing, Const) else constant(spacing)
    origin = TextOrigin(origin_of(site.module, site.node).name, (site.module.path, site.node.start_byte))
    text = JsonWriter(site, origin, indent or None, (",", ": " if indent else ":"), False, False).text_of(value)
    return Serialized(text.parts, text.length, text.size, call)


def _file_read(call: Call, site: Site) -> Value | None:
    files, path = site.evaluator.files, call.argument(0)
    if isinstance(path, Call) and path.name == "fileURLToPath":
        path = path.argument(0)
    steps = [argument.value() for argument in path.arguments] if isinstance(path, Call) else [path]
    if isinstance(path, Call) and path.name == "URL":
        steps = steps[:1]
    ending = ""
    for leaf in reversed([leaf for step in steps for leaf in (*leaves(step), None)][:-1]):
        if leaf is not None and not isinstance(leaf, Literal):
            break
        ending = (leaf.text if leaf else "/") + ending
    ending = ending.lstrip("/")
    found = files.find(ending, site.module.path) if os.path.splitext(ending)[0] else None
    with suppress(UnreadableError):
        return file_text(files, found) if found and not found.endswith(".json") else None
    return None
