"""Looks at the chosen statements of one Python file for prompts, tools and requests."""

import re
from collections.abc import Callable, Iterable
from functools import partial

import libcst as cst
from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.languages.python import classes, partials
from promptlint.languages.python.agent_settings import with_hooked_prompt, with_stored_model
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.catalog import Catalog
from promptlint.languages.python.chains import ChainRequest, put_together, sent_by
from promptlint.languages.python.chat_templates import with_template
from promptlint.languages.python.configured import configured
from promptlint.languages.python.crew_inputs import inputs_of
from promptlint.languages.python.decorators import owner_of
from promptlint.languages.python.evaluator import Evaluator
from promptlint.languages.python.expressions import expressions
from promptlint.languages.python.frames import Class, Context, Frame, Function, Site, line_location
from promptlint.languages.python.framework import PythonFramework
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.frameworks.home_made import HOME_MADE
from promptlint.languages.python.handed_over import handed_over
from promptlint.languages.python.heuristics.agents import home_made_agent
from promptlint.languages.python.heuristics.prompts import PromptFinder
from promptlint.languages.python.heuristics.tool_lists import returns_tools, tools_passed_to
from promptlint.languages.python.hooks import PythonHooks
from promptlint.languages.python.loops import turns_around
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runs import AgentUses, with_input
from promptlint.languages.python.runtime.function_uses import UseFinder
from promptlint.languages.python.runtime.lifetimes import Lifetimes
from promptlint.languages.python.runtime.sending import Sending
from promptlint.languages.python.signatures import some_instance
from promptlint.languages.python.subclasses import variants_of
from promptlint.languages.python.syntax import dotted_name, node_of
from promptlint.languages.python.tools import ToolFinder
from promptlint.languages.python.wrapper_finding import wrappers_around
from promptlint.model import Request, Span, Tool, Unreadable
from promptlint.project.files import Files
from promptlint.providers.shapes import MESSAGES_KEYS
from promptlint.recognize.arguments import with_keywords
from promptlint.recognize.collector import Collector
from promptlint.recognize.facts import Attachment, Content, FieldFollowUp, Mount, WrapperFollowUp
from promptlint.recognize.framework import Framework, Sink
from promptlint.recognize.messages import add_content, as_message
from promptlint.recognize.requests import BODY, INPUTS, RequestReader, as_call, body_sink
from promptlint.recognize.tools import as_tool
from promptlint.recognize.turn import Turn
from promptlint.values.types import (
    Call,
    Entry,
    Location,
    Map,
    Seq,
    Serialized,
    TooLargeError,
    Unknown,
    Value,
    constant,
    items_of,
    known,
    options,
    ready,
)

_METHOD_LISTS = from_all_frameworks(lambda framework: framework.method_lists)
_MOUNT_METHODS = from_all_frameworks(lambda framework: framework.mount_methods)
_JOINERS = from_all_frameworks(lambda framework: framework.chains.joiners if framework.chains else ())
_CHAIN_MODULES = re.compile(
    "|".join(from_all_frameworks(lambda entry: entry.modules if entry.chains and entry.chains.joiners else ()))
)
# In characters.
_OWN_WORDS = 40
# Libraries' functions that take a request's keywords only to count, price or trim it.
_MEASURING = re.compile(r"(?:^|_)(?:a?count|counter|tokens|tokenize|cost|trim)(?:_|$)")
_ADDING = re.compile(r"\.append\(|\.extend\(|\+=")


class PythonReader:
    def __init__(self, files: Files, path: str, fields: Iterable[FieldFollowUp] = ()) -> None:
        self.files = files
        self.evaluator = Evaluator(files)
        self._hooks = PythonHooks()
        self._function_uses = UseFinder(self.evaluator.root)
        self._collector = Collector(files, self._hooks)
        self.facts = self._collector.facts
        self.tracker = self._collector.tracker
        self._catalog = Catalog(files.project.settings.discovery)
        self._tool_finder = ToolFinder(self._collector, self._catalog, self.evaluator.root)
        self._covered: set[cst.CSTNode] = set()
        """Nodes that were read as part of a larger one, as the first half of `tool(name=…)(f)` or `a | b | c` is."""
        self.unusual_requests: list[Request] = []
        """Those that a wrapper does not send for their caller by default. They stand in where no other is found."""
        self._requests_seen = 0
        """Also those that hold nothing of their own, and so are not among the facts."""
        self.is_sketching = False
        """Requests are read without the costly study of the code around them."""
        self._prompt_finder = PromptFinder(self._collector, path, fields)

    def read(self, statement: Statement) -> None:
        self.guarded(statement, partial(self._read_each_turn, statement), None)

    def _read_each_turn(self, statement: Statement) -> None:
        """A loop that registers tools makes one on each turn."""
        root = self.evaluator.root
        registers = statement.keyword == "" and any(f"{name}(" in statement.code for name in self._catalog.maker_names)
        for context in turns_around(statement, root) if registers else [root]:
            self.evaluator.renew_budget()
            before, seen = len(self.facts.requests), self._requests_seen
            self.recognise(statement, context)
            if self._requests_seen > seen and context is root:
                self.read_for_subclasses(statement, partial(self.recognise, statement), self.facts.requests[before:])

    def read_for_subclasses(self, statement: Statement, work: Callable[[Context], None], shared: list[Request]) -> None:
        """Each subclass that gives a method's request a prompt or tools of its own takes the place of `shared`."""
        requests, own = self.facts.requests, Content.of(shared[0]) if shared else Content()
        for variant in variants_of(statement, self.evaluator.root):
            before = len(requests)
            self.evaluator.renew_budget()
            self.tracker.sent_by(partial(work, variant.context))
            found, requests[before:] = requests[before:], []
            for request in found:
                sent = Content.of(request)
                if sent.tools > own.tools or sent.system + sent.user >= own.system + own.user + _OWN_WORDS:
                    self.facts.superseded.append(request.span)
                    sent_at = request.sent_at or request.span
                    requests.append(replace(request, span=variant.span, name=variant.name, sent_at=sent_at))

    def guarded(self, statement: Statement, work: Callable[[], None], inner: WrapperFollowUp | None) -> None:
        """Does the work on one statement, and notes the functions whose parameters it found to reach a model."""
        self.evaluator.renew_budget()
        before = len(self.facts.requests)
        sent = self.tracker.sent_by(partial(self._attempt, statement, work))
        self.facts.follow_ups += wrappers_around(statement, sent, self.facts.requests[before:], inner)

    def _attempt(self, statement: Statement, work: Callable[[], None]) -> None:
        try:
            work()
        except TooLargeError as error:
            self.facts.unreadable.append(Unreadable(line_location(statement).span, str(error)))
        except UnreadableError as error:
            self.evaluator.broken[getattr(error, "path", statement.outline.source.path)] = error
        except RecursionError:
            # Too long a chain of definitions to follow: a limit of ours, and no fault of the file.
            pass

    def recognise(self, statement: Statement, context: Context) -> None:
        frame = context.at(statement)
        self._hooks.timer = Lifetimes.of_loose_text(frame, self._function_uses).timing_of
        if statement.keyword == "def":
            self._function(Function(statement, context), frame)
        elif statement.keyword == "class" and (tool := self._tool_finder.tool_class(Class(statement, context))):
            self._collector.add_tool(tool)
        elif returns_tools(statement):
            self._returned_tools(statement, frame)
        elif statement.code.startswith(_METHOD_LISTS) and statement.scope.keyword == "class":
            for name in filter(statement.code.startswith, _METHOD_LISTS):
                self._listed_methods(Class(statement.scope, context), name)
        last_tool: Tool | None = None
        for node, inner in expressions(statement, frame):
            if last_tool and _was_read_with(last_tool, node, inner):
                continue
            if type(node) is cst.Call and node not in self._covered:
                self._call(node, inner)
            elif type(node) is cst.BinaryOperation and isinstance(node.operator, cst.BitOr):
                self._pipe(node, inner)
            elif type(node) is cst.Dict:
                last_tool = self._fields(inner.evaluate(node), inner)
            elif type(node) is cst.Tuple and len(node.elements) == 2:
                self._prompt_finder.pair(node, inner)
            self._prompt_finder.written_text(node, inner)

    def _function(self, function: Function, frame: Frame) -> None:
        if tool := self._tool_finder.decorated(function):
            self._collector.add_tool(tool)
        for decorator in function.statement.decorators:
            name = decorator.code.partition("(")[0].rpartition(".")[2]
            node = node_of(decorator) if name in self._catalog.prompt_decorators else None
            if isinstance(node, cst.Expr):
                method = node.value.func if isinstance(node.value, cst.Call) else node.value
                agent = function.context.at(decorator).evaluate(method)
                turn = Turn(self._collector, function.location)
                turn.read_system(function, f"returned to `@{dotted_name(method)}`")
                if isinstance(agent, Unknown) and isinstance(owner := agent.owner and known(agent.owner), Call):
                    self.facts.attachments.append(
                        Attachment(owner.location.span, prompts=tuple(turn.prompts), system=tuple(turn.system))
                    )

    def _call(self, node: cst.Call, frame: Frame) -> None:
        call = describe_call(node, frame)
        owner = frame.statement.scope.scope
        if dotted_name(node.func) == "super().__init__" and owner.keyword == "class":
            # Setting up a subclass of an SDK's agent is making one.
            call = Call(owner.name, ready(Class(owner, frame.context)), call.arguments, call.keywords, call.location)
        if self._through_partial(call, node, frame):
            return
        if call.name == "dict":
            self._fields(frame.evaluate(node), frame)
        elif found := self._catalog.sink_of(call, dotted_name(node.func)) or home_made_agent(call):
            self._request(*found, call, node, frame)
        elif chained := self._sent_by(call) or self._joined(call, node, frame):
            self._chain(chained, node, frame)
        elif message := as_message(call, PythonHooks.message_calls):
            add_content(self._collector, message.content, message.role, f"sent as a {message.role} message")
        elif tool := self._tool_finder.made_by(call):
            self._covered.add(node.func)
            self._collector.add_tool(tool)
        elif self._handed_over(call, node, frame):
            return
        elif {"model", "messages"} <= call.keywords.entries.keys() and (sink := body_sink(call.keywords)):
            self._prompt_finder.keys(call.keywords)
            if not (_MEASURING.search(call.name) or isinstance(known(call.callee()), Function | Class)):
                self._request(BODY, sink, call, node, frame)
        elif call.name in _MOUNT_METHODS:
            self._mount(call)
        else:
            self._prompt_finder.arguments(call, dotted_name(node.func))
            self._loose_tools(tools_passed_to(call, frame), call.location)

    def _through_partial(self, call: Call, node: cst.Call, frame: Frame) -> bool:
        """Whether it completes a request that `functools.partial` began."""
        if call.keywords.entries.keys().isdisjoint(MESSAGES_KEYS) or not (whole := partials.completed(call)):
            return False
        begun = known(call.callee())
        if isinstance(begun, Call) and (found := self._catalog.sink_of(whole, begun.arguments[0].location.text)):
            self.facts.superseded.append(begun.location.span)
            self._request(*found, whole, node, frame)
            return True
        return False

    def _handed_over(self, call: Call, node: cst.Call, frame: Frame) -> bool:
        """Whether it is a request that a thread or a helper for retries makes."""
        if not (handed := handed_over(call, node, frame)):
            return False
        made, method = handed
        if found := self._catalog.sink_of(made, dotted_name(method)):
            self._request(*found, made, node, frame)
        elif chained := self._sent_by(made):
            self._chain(chained, None, frame)
        return bool(found or chained)

    def _sent_by(self, call: Call) -> ChainRequest | None:
        return sent_by(call, self._catalog, self.files, may_trace=not self.is_sketching)

    def _joined(self, call: Call, node: cst.Call, frame: Frame) -> ChainRequest | None:
        unsent = Call(call.name, call.callee, (), Map({}, call.location), call.location)
        return put_together(call, unsent, self._catalog, self.files) if call.name in _JOINERS else None

    def _pipe(self, node: cst.BinaryOperation, frame: Frame) -> None:
        self._covered.update([node.left] if isinstance(node.left, cst.BinaryOperation) else [])
        if node in self._covered or frame.statement.name or not _CHAIN_MODULES.search(frame.statement.outline.code):
            return
        unsent = as_call(Map({}, frame.location(node)), "")
        if chained := put_together(frame.evaluate(node), unsent, self._catalog, self.files):
            self._chain(chained, None, frame)

    def _chain(self, chained: ChainRequest, node: cst.Call | None, frame: Frame) -> None:
        before = len(self.facts.requests)
        self._request(chained.framework, chained.sink, chained.call, node, frame)
        if len(self.facts.requests) > before:
            self.facts.superseded += chained.covers

    def _fields(self, value: Value, frame: Frame) -> Tool | None:
        """Returns the tool that they define, if they do."""
        if not isinstance(value, Map):
            return None
        if message := as_message(value, PythonHooks.message_calls):
            add_content(self._collector, message.content, message.role, f"sent as a {message.role} message")
        elif tool := as_tool(value, self._collector):
            return self._collector.add_tool(tool)
        elif sink := body_sink(value):
            request = self._read_request(BODY, sink, as_call(value, ""), request_name(frame), None)
            self.facts.requests += [request] if request else []
        else:
            self._prompt_finder.keys(value)
        return None

    def _listed_methods(self, of: Class, attribute: str) -> None:
        """Makes a tool of each method that the class attribute names."""
        instance, framework = some_instance(of), self._catalog.framework_behind(of) or HOME_MADE
        for item in items_of(classes.class_attribute(of, attribute, instance), of.location):
            # A pair names a method and its async twin.
            named = item.value.items[0].value if isinstance(item.value, Seq) and item.value.items else item.value
            method = classes.class_attribute(of, constant(named) or "", instance)
            if isinstance(method, Function) and (tool := self._tool_finder.tool_of(method, framework)):
                self._collector.add_tool(tool)

    def _returned_tools(self, statement: Statement, frame: Frame) -> None:
        if isinstance(node := node_of(statement), cst.Return) and node.value:
            self._loose_tools(frame.evaluate(node.value), line_location(statement))

    def _loose_tools(self, listed: Value, location: Location) -> None:
        """Documented functions in a list of tools are tools, whoever gets the list."""
        for item in items_of(listed, location):
            for value in options(item.value):
                tool = self._tool_finder.tool_of(value, HOME_MADE) if isinstance(value, Function) else None
                if tool and tool.description.parts:
                    self._collector.add_tool(tool)

    def _request(self, framework: Framework, sink: Sink, call: Call, node: cst.Call | None, frame: Frame) -> None:
        """`node` is the call as written, if there is one."""
        if sink.configuration:
            call, covers = configured(call, sink.configuration, frame)
            self.facts.superseded += covers
        if sink.starts and (inputs := inputs_of(call, sink.starts, frame)):
            call = with_keywords(call, {INPUTS: Entry(ready(inputs), inputs.location)})
        uses = AgentUses(call, sink, frame) if sink.runs else None
        if uses:
            call, sink = with_template(uses.call, sink, self.files)
        if sink.kind == "agent" and isinstance(framework, PythonFramework):
            call, sink = with_stored_model(call, framework, sink, frame)
            call, sink = with_hooked_prompt(call, framework, sink)
        name = constant(call.argument("name", *((0,) if sink.kind == "server" else ()))) or request_name(frame)
        scope = frame.statement.scope
        may_have_history = _ADDING.search(scope.outline.code, scope.start, scope.end) is not None
        request = self._read_request(framework, sink, call, name, uses, keep_empty=may_have_history)
        if request is None:
            return
        if sink.kind == "call" and node:
            has_functions = any(tool.framework for tool in request.tools)
            is_run_by_sdk = sink.runs_tools == "all" or (sink.runs_tools == "functions" and has_functions)
            reply_at = frame.location(node).span if request.tools and not is_run_by_sdk else None
            request = replace(request, reply_at=reply_at)
        self.facts.requests.append(request)
        self.facts.superseded += _bodies(call, node, frame) if node else []

    def _read_request(
        self, framework: Framework, sink: Sink, call: Call, name: str, uses: AgentUses | None, keep_empty: bool = False
    ) -> Request | None:
        runs = [(run.call, Site(run.frame, run.node)) for run in uses.runs] if uses else []
        site = call.location
        sending = None
        if isinstance(site, Site) and not self.is_sketching:
            sending = Sending(call, site, sink, self._function_uses, runs)
        outer_timer = self._hooks.timer
        self._hooks.timer = sending.lifetimes.timing_of if sending and sending.has_fixed_text else None
        reader = RequestReader(self._collector, self._tool_finder, framework, sink, call)
        request = reader.read(name, keep_empty, is_sketch=self.is_sketching)
        self._requests_seen += 1
        self.tracker.note_request(Content.of(request) if request else Content())
        if request and uses:
            request = with_input(request, uses, self._collector)
            self.facts.runs += [run.call.location.span for run in uses.runs]
        self._hooks.timer = outer_timer
        return sending.completed(request, framework, keep_empty) if request and sending else request

    def _mount(self, call: Call) -> None:
        given = [known(entry.value()) for entry in (*call.arguments, *call.keywords.entries.values())]
        server = next((value for value in given if isinstance(value, Call)), None)
        prefix = next(filter(None, map(constant, given)), None)
        framework = server and self._catalog.framework_behind(server)
        if server and prefix and framework and framework.serves and owner_of(call):
            self.facts.mounts.append(Mount(server.location.span, prefix.strip("/") + "_"))


def request_name(frame: Frame) -> str:
    scope = frame.statement.scope
    if scope.keyword != "def":
        return frame.origin.name or "<module>"
    return f"{scope.scope.name}.{scope.name}" if scope.scope.keyword == "class" else scope.name


def _was_read_with(tool: Tool, node: cst.CSTNode, frame: Frame) -> bool:
    """Whether it is a part of the tool's schema, or the definition inside a provider's wrapper."""
    if type(node) not in (cst.Dict, cst.DictElement) or not (schema := tool.places.get("")):
        return False
    span = frame.location(node).span
    is_definition = span != tool.span and tool.span.contains(span) and span.contains(tool.name_span or tool.span)
    return is_definition or schema.contains(span)


def _bodies(call: Call, node: cst.Call, frame: Frame) -> list[Span]:
    """The dicts that the call sends, which would otherwise be requests of their own."""
    spread = [frame.evaluate(argument.value) for argument in node.args if argument.star == "**"]
    body = known(call.argument("body"))
    made_by = body.call if isinstance(body, Serialized) else body
    spread += [made_by.argument(0)] if isinstance(made_by, Call) else []
    return [option.location.span for value in spread for option in options(value) if isinstance(option, Map)]
