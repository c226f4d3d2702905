"""The edits that one fix is making, and the objects of a request that it may make them in."""

from collections.abc import Mapping

from msgspec.structs import replace
from tree_sitter import Node

from promptlint.languages.splice import NotEditableError, Splice, as_edits, line_start, margin_at
from promptlint.languages.style import Code
from promptlint.languages.typescript.annotations import has_own_type
from promptlint.languages.typescript.catalog import Catalog
from promptlint.languages.typescript.edits.editor import ScriptEditor
from promptlint.languages.typescript.edits.style import ScriptStyle, pads_braces, quote_of
from promptlint.languages.typescript.evaluator import Evaluator, describe_call
from promptlint.languages.typescript.scopes import references_to
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import CALLS, ancestors, child, children, holder_of
from promptlint.model import Edit, Json, Span
from promptlint.project.files import Files

# Prettier's default.
WIDTH = 80
KEPT = Code("\0")
"""In a new value, it stands for the expression that is there."""

_CONTAINERS = ("pair", "object", "array", "spread_element", "parenthesized_expression", "arguments")
_TAKING_MARKERS = ("anthropic", "openai", "ai-sdk")


class Draft:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._evaluator = Evaluator(files)
        self._catalog = Catalog(files.project.settings.discovery)
        self._splices: dict[str, list[Splice]] = {}

    def edits(self) -> list[Edit]:
        return [edit for path, made in self._splices.items() for edit in as_edits(self._files.source(path), made)]

    def site_at(self, span: Span) -> Site:
        types = self._files.project.file_types
        if types.read_as(span.path) is not types.read_as("main.ts"):
            raise NotEditableError("it is written in a data file, which code may use in other ways")
        file = self._evaluator.file(span.path)
        start, end = file.source.offsets(span)
        node = file.module.node_at(start, end)
        if file.module.root.has_error or node.byte_range != (start, end):
            raise NotEditableError
        return file.at(node)

    def replace(self, site: Site, start: int, end: int, text: str = "") -> None:
        self._splices.setdefault(site.module.path, []).append(Splice(start, end, text))

    # Where new code is sure to compile

    def taker_of(self, site: Site) -> Site:
        """The call to an SDK, or to `JSON.stringify`, that is all that the object or array around a value goes to."""
        module, holder = site.module, _outside_containers(site.node)
        name = child(holder, "name") if holder.type == "variable_declarator" else None
        takers = [holder]
        if name and name.type == "identifier" and holder_of(holder_of(holder)).type != "export_statement":
            require_open_type(site)
            takers = [
                _outside_containers(node) for node in references_to(module, name) if not _is_pushed_to(site.at(node))
            ]
        if not takers or not all(self._takes_markers(site.at(node)) for node in takers):
            raise NotEditableError("it is not written in the call that sends it, and other code may expect it as it is")
        return site.at(takers[0])

    def _takes_markers(self, call: Site) -> bool:
        if call.node.type not in CALLS:
            return False
        found = self._catalog.sink_of(describe_call(call))
        return found[0].name in _TAKING_MARKERS if found else is_posted(call)

    # Writing

    def set_value(self, value: Site, new: Json, key: str = "") -> None:
        """Gives a property a new value that has the old one in it, and perhaps a new key."""
        entry = entry_around(value)
        written_key = child(entry.node, "key") or entry.node
        before, _, after = self.render(entry, new, len(value.text)).partition(KEPT)
        if entry.node.type != "pair":
            self.replace(value, *entry.node.byte_range, f"{key or value.text}: {before}{value.text}{after}")
            return
        whole = child(entry.node, "value") or value.node
        colon = next(part for part in entry.node.children if part.type == ":")
        if key:
            self.replace(value, *written_key.byte_range, key)
        # A value on a line of its own comes up to its key.
        is_bare = not value.source.text[colon.end_byte : whole.start_byte].strip()
        self.replace(value, colon.end_byte if is_bare else whole.start_byte, whole.start_byte, f" {before}")
        self.replace(value, whole.end_byte, whole.end_byte, after)

    def add_entries(self, owner: Site, added: Mapping[str, Json]) -> None:
        entries = children(owner.node)
        if owner.node.type != "object" or not entries or any(node.type == "spread_element" for node in entries):
            raise NotEditableError("not all of its properties can be read")
        if taken := added.keys() & set(keys_of(owner)):
            raise NotEditableError(f"it has `{taken.pop()}` already")
        last = owner.at(entries[-1])
        style = replace(self._style(last), is_expanded=False)
        self.add_after(last, [style.render_entry(key, self._typed(last, value), "") for key, value in added.items()])

    def add_before(self, item: Site, added: list[str]) -> None:
        start = item.node.start_byte
        self.replace(item, start, start, "".join(new + _separator(item) for new in added))

    def add_after(self, entry: Site, added: list[str]) -> None:
        """Further entries of an object, or items of an array. A comment beside the entry stays beside it."""
        text, end, separator = entry.source.text, entry.node.end_byte, _separator(entry)
        line_end = text.find("\n", end)
        if _starts_line(entry) and text[end:line_end].lstrip(", \t").startswith("//"):
            has_comma = text[end:line_end].lstrip().startswith(",")
            if not has_comma:
                self.replace(entry, end, end, ",")
            self.replace(entry, line_end, line_end, separator[1:] + separator.join(added) + ("," if has_comma else ""))
        else:
            self.replace(entry, end, end, separator + separator.join(added))

    def remove_entry(self, entry: Site) -> None:
        if len(children(entry.node.parent)) < 2:
            raise NotEditableError
        for start, end, text in ScriptEditor(entry.source).remove_entries(
            [Splice(*entry.node.byte_range)], ScriptStyle()
        ):
            self.replace(entry, start, end, text)

    def render(self, entry: Site, value: Json, kept: int = 0) -> str:
        """To stand in or beside the entry: on one line if it fits, or if the entry shares its line."""
        text, style, value = entry.source.text, self._style(entry), self._typed(entry, value)
        margin = margin_at(text, entry.node.start_byte)
        short = replace(style, is_expanded=False).render_value(value)
        fits = len(margin) + len(entry.module.text(child(entry.node, "key"))) + len(short) + kept + 2 <= WIDTH
        return short if fits else style.render_value(value, margin)

    def _style(self, entry: Site) -> ScriptStyle:
        text, (start, _) = entry.source.text, entry.node.byte_range
        outer = margin_at(text, (entry.node.parent or entry.node).start_byte)
        return ScriptStyle(
            is_expanded=_starts_line(entry),
            step=margin_at(text, start).removeprefix(outer) or "  ",
            quote=quote_of(text),
            quotes_keys=entry.node.type == "pair" and text[start] in "'\"",
            pads_braces=pads_braces(text),
        )

    def _typed(self, site: Site, value: Json) -> Json:
        """Where no type is expected, TypeScript takes `"text"` for any string, which the SDK would then refuse."""
        holder = _outside_containers(site.node)
        if holder.type in CALLS or child(holder, "type") or "js" in site.module.path.rpartition(".")[2].lower():
            return value
        if isinstance(value, dict):
            return {key: self._typed(site, inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._typed(site, inner) for inner in value]
        return value if isinstance(value, Code | bool) else Code(f"{self._style(site).render_scalar(value)} as const")


def require_open_type(value: Site) -> None:
    """The variable or the call in which it is written must allow for one more key."""
    holder = _outside_containers(value.node)
    if holder.type not in (*CALLS, "variable_declarator"):
        raise NotEditableError("it is not written in a variable or in the call that sends it")
    if (annotation := child(holder, "type")) and has_own_type(value.at(annotation)):
        raise NotEditableError("it has a type of the project's own, which may not allow for another key")


def is_posted(call: Site) -> bool:
    """A request's body needs no SDK, and has no types."""
    return call.module.dotted(call.node) == "JSON.stringify"


def entry_around(value: Site) -> Site:
    """The property whose value this is."""
    entry = value.node if value.node.type == "shorthand_property_identifier" else holder_of(value.node)
    if entry.type not in ("pair", "shorthand_property_identifier"):
        raise NotEditableError("it is not written as a property of the request")
    return value.at(entry)


def keys_of(owner: Site) -> dict[str, Site]:
    """The value of each of an object's properties."""
    return {
        owner.module.key(child(entry, "key") or child(entry, "name") or entry): owner.at(child(entry, "value") or entry)
        for entry in children(owner.node)
    }


def _outside_containers(node: Node) -> Node:
    return next((parent for parent in ancestors(node) if parent.type not in _CONTAINERS), node)


def _is_pushed_to(reference: Site) -> bool:
    return reference.module.text(reference.node.parent) in (f"{reference.text}.push", f"{reference.text}.length")


def _separator(entry: Site) -> str:
    return f",\n{margin_at(entry.source.text, entry.node.start_byte)}" if _starts_line(entry) else ", "


def _starts_line(site: Site) -> bool:
    text, start = site.source.text, site.node.start_byte
    return not text[line_start(text, start) : start].strip()
