"""Prompts that show by a name, a comment or their wording, away from any call that we know."""

from tree_sitter import Node

from promptlint.languages.typescript.hooks import result_of
from promptlint.languages.typescript.naming import function_name, name_given_by, origin_of, text_holder
from promptlint.languages.typescript.scopes import declaration_of
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import (
    CALLS,
    FUNCTIONS,
    STRINGS,
    child,
    children,
    contains,
    function_around,
    holder_of,
)
from promptlint.recognize.classify import SYSTEM_NAME, Verdict, classify_text, marked_role, words_in
from promptlint.recognize.collector import Collector
from promptlint.recognize.prompt_paths import is_prompt_path
from promptlint.values.strings import join, rewrite
from promptlint.values.types import Literal, Seq, Str, Unknown, Value, choice, leaves, literal, options, wording

SHORTEST_TEXT = 24


class PromptFinder:
    def __init__(self, collector: Collector, file: Site) -> None:
        project = collector.files.project
        self._collector = collector
        self._in_prompt_place = is_prompt_path(file.module.path, project.root, is_code=True)
        self._own_keys = project.settings.discovery.prompt_keys
        self._has_marks = "promptlint:" in file.source.text
        self._seen: set[Node] = set()

    def written_text(self, site: Site) -> None:
        """Classifies the text of which a literal is a part."""
        module = site.module
        if site.node.end_byte - site.node.start_byte < SHORTEST_TEXT and not self._has_marks:
            return
        holder = text_holder(module, site.node)
        if holder in self._seen or holder.type == "import_statement":
            return
        self._seen.add(holder)
        name = self._name_of(site, holder)
        role = marked_role(site, "//") if self._has_marks else None
        if role:
            self._collector.add_prompt(_text_in(site, holder), role, "declared", "marked by a comment")
        elif name is not None and (verdict := self._classify(name, site, holder)):
            text = _text_in(site, holder)
            if verdict.evidence == "wording":
                # Wording speaks for these words only, not for the constants that are put into them.
                origin = origin_of(module, site.node)
                text = rewrite(text, lambda part: (part if part.origin == origin else Unknown(part.location),))
            self._collector.add_prompt(text, *verdict)

    def _name_of(self, site: Site, holder: Node) -> str | None:
        module = site.module
        if holder.type in FUNCTIONS or holder.type == "return_statement":
            function = holder if holder.type in FUNCTIONS else function_around(holder)
            return function_name(module, function) if function else None
        if holder.type in CALLS:
            return origin_of(module, site.node).name if module.called(holder) == "push" else None
        name = name_given_by(module, holder)
        # A message's role says what its content is.
        is_content = holder.type == "pair" and name in ("content", "text", "default", "message")
        return None if is_content or not name else name

    def _classify(self, name: str, site: Site, holder: Node) -> Verdict | None:
        if name in self._own_keys:
            return Verdict("system", "declared", "its name is listed in the config")
        words = words_in(name)
        snake = "_".join(words).replace("system_role", "system_prompt")
        if not (self._in_prompt_place or _may_be_named_so(words) or "you" in site.text[:200].lower()):
            return None
        value, origin = _text_in(site, holder), origin_of(site.module, site.node)
        own = [leaf for leaf in leaves(value) if isinstance(leaf, Literal) and leaf.origin == origin]
        is_local = function_around(holder) is not None or holder.type in FUNCTIONS
        verdict = classify_text(
            snake,
            "".join(leaf.text for leaf in own),
            in_prompt_place=self._in_prompt_place,
            is_local=is_local,
            has_inputs=is_local and "{}" in wording(value) and not SYSTEM_NAME.fullmatch(snake),
        )
        # Records with a `prompt` are test cases more often than not.
        return None if verdict and verdict[:2] == ("user", "wording") and holder.type == "pair" else verdict


def _may_be_named_so(words: list[str]) -> bool:
    return any(word.startswith(("sys", "prompt", "instruction", "persona", "role", "preamble")) for word in words)


def _text_in(site: Site, holder: Node) -> Value:
    module, kind = site.module, holder.type
    name = child(holder, "name") if kind == "variable_declarator" else None
    if name and declaration_of(module, module.text(name), name) == name:
        value = site.evaluator.variable(site.at(name), None)
    elif kind in FUNCTIONS:
        value = result_of(site.at(holder).value())
    else:
        parts = children(child(holder, "arguments") if kind in CALLS else holder)
        value = site.at(next((part for part in parts if contains(part, site.node)), None)).value()
    if isinstance(value, Seq) and all(isinstance(item.value, Str) for item in value.items):
        return join(literal("\n", site, origin_of(module, site.node)), value.items)
    texts = [way for way in options(value) if isinstance(way, Str)]
    if not texts and site.node.type in STRINGS and holder_of(site.node).type != "array":
        return site.value()
    return choice(texts)
