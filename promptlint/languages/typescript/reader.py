"""Looks through one file for prompts, tools and requests."""

import re
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from tree_sitter import Node

from promptlint.languages.typescript.catalog import HOME_MADE, Catalog
from promptlint.languages.typescript.evaluator import Evaluator, describe_call
from promptlint.languages.typescript.framework import ScriptFramework
from promptlint.languages.typescript.hooks import ScriptHooks
from promptlint.languages.typescript.json_dumps import dumps_in
from promptlint.languages.typescript.layout import sure_error
from promptlint.languages.typescript.members import some_instance
from promptlint.languages.typescript.naming import enclosing_name
from promptlint.languages.typescript.prompts import PromptFinder
from promptlint.languages.typescript.replays import Replay, replays_of, turns_around
from promptlint.languages.typescript.runs import runs_of, with_input
from promptlint.languages.typescript.sending import Sending, as_sent, is_posted
from promptlint.languages.typescript.sites import Class, Site, receiver_of
from promptlint.languages.typescript.syntax import (
    CALLS,
    CLASSES,
    STRINGS,
    ancestors,
    child,
    children,
    holder_of,
    walk,
)
from promptlint.languages.typescript.tool_shapes import DESCRIPTION_KEYS, SCHEMA_KEYS
from promptlint.languages.typescript.tools import ToolFinder, with_options
from promptlint.model import Request, Unreadable
from promptlint.project.files import Files
from promptlint.providers.shapes import MESSAGES_KEYS
from promptlint.recognize.classify import is_prose, words_in
from promptlint.recognize.collector import Collector
from promptlint.recognize.facts import Attachment, Content, FileFacts
from promptlint.recognize.framework import Sink
from promptlint.recognize.keyed_prompts import add_keyed_prompts
from promptlint.recognize.messages import add_content, as_message
from promptlint.recognize.requests import RequestReader, as_call, body_sink
from promptlint.values.tracing import traced
from promptlint.values.types import Call, Map, TooLargeError, Value, constant, known, wording

_BODY = ScriptFramework(name="body")
_MESSAGE_CALLS = frozenset({*ScriptHooks.message_calls.system, *ScriptHooks.message_calls.user, "fromTemplate"})
_PROMPT_KEY = re.compile(r"(?i)sys|instruction|prompt|developer")
_AGENT_WORDS = frozenset(["agent", "assistant", "mcp", "llm", "chat", "session"])
MAX_REPLAYS = 60
# A helper that registers tools has a caller for each.
MAX_TOOL_REPLAYS = 400
# In the evaluator's steps, for all the callers of one piece of code.
REPLAY_BUDGET = 100_000


def read_script(files: Files, path: str) -> FileFacts:
    return ScriptReader(files, path).read()


class ScriptReader:
    def __init__(self, files: Files, path: str) -> None:
        self._evaluator = Evaluator(files)
        self._file = self._evaluator.file(path)
        self._hooks = ScriptHooks()
        self._collector = Collector(files, self._hooks)
        self._facts = self._collector.facts
        self._catalog = Catalog(files.project.settings.discovery)
        self._tools = ToolFinder(self._collector, self._catalog)
        self._prompts = PromptFinder(self._collector, self._file)
        self._own_keys = files.project.settings.discovery.prompt_keys
        self._covered: set[Node] = set()
        """Objects that were read as a call's arguments."""

    def read(self) -> FileFacts:
        module = self._file.module
        aliases = {
            module.text(child(node, "alias"))
            for statement in children(module.root)
            for node in (walk(statement) if statement.type == "import_statement" else ())
            if module.text(child(node, "name")) in self._catalog.names
        }
        names = (self._catalog.names | aliases | _MESSAGE_CALLS) - {""}
        for node in walk(module.root):
            kind = node.type
            if kind in CALLS and module.called(node) in names:
                self._follow(self._file.at(node), self._call)
            elif kind == "object" and node not in self._covered and self._may_matter(node):
                self._follow(self._file.at(node), self._object)
            elif kind in STRINGS:
                self._attempt(self._file.at(node), self._prompts.written_text)
            elif kind == "array" and module.source.text[node.start_byte : node.start_byte + 60].count("system"):
                self._attempt(self._file.at(node), self._pair)
            elif kind in CLASSES and "description" in module.text(node):
                self._attempt(self._file.at(node), self._class)
        self._attempt(self._file, lambda file: self._facts.json_dumps.extend(dumps_in(file, self._facts)))
        self._facts.unreadable += filter(None, [sure_error(module)])
        # Callers are read from here, so no file needs to be read again.
        self._facts.follow_ups.clear()
        return self._facts

    def _may_matter(self, node: Node) -> bool:
        module = self._file.module
        keys = {module.key(child(part, "key") or child(part, "name") or part) for part in children(node)}
        may_have_schema = not keys.isdisjoint((*SCHEMA_KEYS, "type")) or any(key.startswith("...") for key in keys)
        is_tool = not keys.isdisjoint(DESCRIPTION_KEYS) and may_have_schema
        return (
            (is_tool and not keys.isdisjoint((*SCHEMA_KEYS, "name")))
            or not keys.isdisjoint(("role", "function", "toolSpec", *MESSAGES_KEYS, *self._own_keys))
            or any(len(key) < 60 and _PROMPT_KEY.search(key) for key in keys)
        )

    def _attempt(self, site: Site, work: Callable[[Site], None]) -> None:
        self._evaluator.renew_budget()
        try:
            work(site)
        except TooLargeError as error:
            self._facts.unreadable.append(Unreadable(site.span, str(error)))
        except RecursionError:
            # Too long a chain of definitions to follow: a limit of ours, and no fault of the file.
            pass

    def _follow(self, site: Site, work: Callable[[Site], None]) -> None:
        """Reads it as it stands, and then with what each caller passes for the parameters that it sends."""
        requests, tracker = self._facts.requests, self._collector.tracker
        pending: list[tuple[Replay, Request | None]] = [(Replay(site), None)]
        tools_before, replays, last_step = len(self._facts.tools), 0, self._evaluator.all_steps + REPLAY_BUDGET
        while pending and replays < min(MAX_REPLAYS + len(self._facts.tools) - tools_before, MAX_TOOL_REPLAYS):
            if self._evaluator.all_steps > last_step:
                break
            replays += 1
            replay, own = pending.pop(0)
            before = len(requests)
            sent = tracker.sent_by(partial(self._attempt, replay.site, work))
            found = requests[-1] if len(requests) > before else None
            if found and replay.caller:
                del requests[before:]
                if Content.of(found).outweighs(Content.of(own) if own else Content()):
                    self._facts.superseded += [own.span] if own else []
                    name = enclosing_name(replay.caller.module, replay.caller.node)
                    own = replace(found, span=replay.caller.span, name=name, sent_at=found.span)
                    requests.append(own)
            else:
                own = own or found
            is_own_prompt = sent.content is not None and sent.content.has_own_prompt
            wanted = [
                parameter
                for parameter, roles in sent.parameters.items()
                if roles != {"user"} or (sent.content is not None and not is_own_prompt)
            ]
            pending += [(further, own) for further in replays_of(replay, wanted)]

    def _call(self, site: Site) -> None:
        call = describe_call(site)
        if message := as_message(call, ScriptHooks.message_calls):
            add_content(self._collector, message.content, message.role, f"sent as a {message.role} message")
            return
        call = with_options(call)
        if found := self._catalog.sink_of(call):
            self._request(*found, call, site)
        elif found_maker := self._catalog.maker_of(call):
            for turn in turns_around(site):
                self._tool(describe_call(turn), turn, found_maker[1].is_method)

    def _tool(self, call: Call, site: Site, is_added: bool) -> None:
        tool = self._tools.made_by(call)
        if tool is None:
            return
        self._collector.add_tool(tool)
        self._covered.update(entry.location.node for entry in call.arguments if isinstance(entry.location, Site))
        server = known(receiver_of(call))
        server = server if isinstance(server, Call) or not is_added else known(traced(server))
        if is_added and isinstance(server, Call):
            is_optional = any(node.type in ("if_statement", "switch_case") for node in ancestors(site.node))
            self._facts.attachments.append(Attachment(server.location.span, tool, is_optional=is_optional))

    def _object(self, site: Site) -> None:
        value = site.value()
        if not isinstance(value, Map):
            return
        if message := as_message(value, ScriptHooks.message_calls):
            add_content(self._collector, message.content, message.role, f"sent as a {message.role} message")
        elif tool := self._tools.by_shape(value):
            self._collector.add_tool(tool)
        elif (sink := body_sink(value)) and is_posted(site):
            self._request(_BODY, sink, as_call(value, ""), site)
        else:
            taker = holder_of(holder_of(site.node))
            is_agent = taker.type in CALLS and not _AGENT_WORDS.isdisjoint(words_in(site.module.dotted(taker)))
            # Here a lone `instruction` is the user's.
            named = Map({key: entry for key, entry in value.entries.items() if key != "instruction"}, site)
            add_keyed_prompts(self._collector, named, ("systemRole", *self._own_keys), is_agent)

    def _pair(self, site: Site) -> None:
        """As in `["system", "You are…"]`."""
        parts = children(site.node)
        is_pair = len(parts) == 2 and site.module.text(parts[0])[1:-1] == "system"
        message = as_message(site.value(), ScriptHooks.message_calls) if is_pair else None
        if message and is_prose(wording(message.content)):
            add_content(self._collector, message.content, message.role, "sent as a system message")

    def _class(self, site: Site) -> None:
        if tool := self._tools.by_shape(some_instance(Class(site))):
            self._collector.add_tool(tool)

    def _request(self, framework: ScriptFramework, sink: Sink, written: Call, site: Site) -> None:
        call = as_sent(written, sink)
        if call is None:
            return
        body = written.keywords.location
        self._covered.update([body.node] if isinstance(body, Site) else [])
        name = _named(call.argument("name")) or enclosing_name(site.module, site.node)
        runs = runs_of(site, sink)
        sending = Sending(call, site, sink, [run.site for run in runs])
        self._hooks.timer, self._tools.framework = sending.timing_of, framework
        request = RequestReader(self._collector, self._tools, framework, sink, call).read(name)
        self._hooks.timer, self._tools.framework = None, HOME_MADE
        self._collector.tracker.note_request(Content.of(request) if request else Content())
        for rest in call.keywords.rest:
            self._collector.tracker.follow_unknowns(rest, None)
        if request:
            self._facts.requests.append(sending.completed(with_input(request, runs, self._collector), framework))
            self._facts.runs += [run.site.span for run in runs]
            self._facts.superseded += [] if site.span.contains(body.span) else [body.span]


def _named(value: Value) -> str | None:
    return constant(known(value))
