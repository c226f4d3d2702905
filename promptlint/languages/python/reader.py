"""Looks at the chosen statements of one Python file for prompts, tools and requests."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import libcst as cst
from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.languages.python import classes
from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.catalog import Catalog
from promptlint.languages.python.decorators import owner_of
from promptlint.languages.python.evaluator import Evaluator, result_of
from promptlint.languages.python.flow import naming_target
from promptlint.languages.python.frames import Class, Context, Frame, Function, line_place
from promptlint.languages.python.frameworks.home_made import HOME_MADE
from promptlint.languages.python.heuristics.dispatch import dispatch_of
from promptlint.languages.python.heuristics.history import history_of
from promptlint.languages.python.heuristics.prompts import PromptFinder
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.schemas import SchemaExport
from promptlint.languages.python.selection import MAX_WRAPPER_PARAMETERS
from promptlint.languages.python.signatures import some_instance
from promptlint.languages.python.syntax import children, dotted_name, node_of, walk
from promptlint.languages.python.tools import ToolFinder
from promptlint.languages.python.toolsets import members_of
from promptlint.model import Span, Tool, Unreadable
from promptlint.project.files import Files
from promptlint.recognize.collector import Collector
from promptlint.recognize.facts import Attachment, FieldFollowUp, Mount, WrapperFollowUp
from promptlint.recognize.framework import Framework, Sink
from promptlint.recognize.messages import add_content, as_message
from promptlint.recognize.requests import BODY, RequestReader, as_call, body_sink
from promptlint.recognize.tools import as_tool
from promptlint.values.export import JsonExport
from promptlint.values.types import (
    Call,
    Location,
    Map,
    Parameter,
    Seq,
    TooLargeError,
    Unknown,
    Value,
    constant,
    items_of,
    known,
    options,
    ready,
)

MAX_WRAPPER_DEPTH = 3

_ADDING = re.compile(r"\.append\(|\.extend\(|\+=")
_COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)
_HOME_MADE_AGENT = Sink(
    calls=(),
    kind="agent",
    system=("system_prompt", "system_message", "system", "instructions"),
    model=("model", "llm"),
)


class PythonReader(Collector):
    def __init__(self, files: Files, path: str, fields: Iterable[FieldFollowUp] = ()) -> None:
        super().__init__(files)
        self.evaluator = Evaluator(files)
        self._catalog = Catalog(files.project.settings.discovery)
        self._tool_finder = ToolFinder(self, self._catalog)
        self._prompt_finder = PromptFinder(self, path, fields)

    def tool_of(self, value: Value, framework: Framework) -> Tool | None:
        return self._tool_finder.listed(value, framework)

    def members_of(self, toolsets: Value, place: Location) -> Value:
        return members_of(toolsets, place, self.evaluator.root)

    def result_of(self, value: Value) -> Value:
        return result_of(value)

    def class_name_of(self, value: Value) -> str:
        of = classes.class_of(value)
        return of.statement.name if of else ""

    def exporter(self) -> JsonExport:
        return SchemaExport()

    def read(self, statement: Statement) -> None:
        self.guarded(statement, partial(self.recognise, statement, self.evaluator.root), None)

    def guarded(self, statement: Statement, work: Callable[[], None], inner: WrapperFollowUp | None) -> None:
        """Does the work on one statement, and notes the functions whose parameters it found to reach a model."""
        self.evaluator.renew_budget()
        self.parameters.clear()
        try:
            work()
        except TooLargeError as error:
            self.facts.unreadable.append(Unreadable(line_place(statement).span, str(error)))
        except UnreadableError as error:
            self.files.broken[getattr(error, "path", statement.outline.source.path)] = error
        except RecursionError:
            # Too long a chain of definitions to follow: a limit of ours, and no fault of the file.
            pass
        self._note_wrappers(statement, inner)

    def _note_wrappers(self, statement: Statement, inner: WrapperFollowUp | None) -> None:
        outline = statement.outline
        by_function: dict[int, list[Parameter]] = {}
        for parameter in self.parameters:
            if parameter.path == outline.source.path:
                by_function.setdefault(parameter.offset, []).append(parameter)
        for offset, parameters in by_function.items():
            function = outline.statement_at(offset)
            if function is None or len(function.parameters) > MAX_WRAPPER_PARAMETERS:
                continue
            is_system = any(self.parameters[parameter] for parameter in parameters)
            follow_up = WrapperFollowUp(
                name=parameters[0].called_as,
                parameters=tuple(parameter.name for parameter in parameters),
                path=outline.source.path,
                function=offset,
                statement=statement.start,
                method_of=function.scope.name
                if function.scope.keyword == "class" and function.name != "__init__"
                else "",
                may_chain=is_system and (inner.depth + 1 if inner else 1) < MAX_WRAPPER_DEPTH,
                inner=inner,
            )
            self.facts.follow_ups.append(follow_up)

    def recognise(self, statement: Statement, context: Context) -> None:
        frame = context.at(statement)
        if statement.keyword == "def":
            self._function(Function(statement, context), frame)
        elif statement.keyword == "class" and (tool := self._tool_finder.tool_class(Class(statement, context))):
            self.add_tool(tool)
        elif statement.keyword == "return" and statement.scope.name in ("get_tools", "tools"):
            self._returned_tools(statement, frame)
        elif statement.code.startswith("spec_functions") and statement.scope.keyword == "class":
            self._tool_spec(Class(statement.scope, context))
        for node, inner in expressions(statement, frame):
            if isinstance(node, cst.Call):
                self._call(node, inner)
            elif isinstance(node, cst.Dict):
                self._fields(inner.evaluate(node), inner)
            elif isinstance(node, cst.Tuple) and len(node.elements) == 2:
                self._prompt_finder.pair(node, inner)
            self._prompt_finder.written_text(node, inner)

    def _function(self, function: Function, frame: Frame) -> None:
        if tool := self._tool_finder.decorated(function):
            self.add_tool(tool)
        for decorator in function.statement.decorators:
            name = decorator.code.partition("(")[0].rpartition(".")[2]
            node = node_of(decorator) if name in self._catalog.prompt_decorators else None
            if isinstance(node, cst.Expr):
                method = node.value.func if isinstance(node.value, cst.Call) else node.value
                agent = function.context.at(decorator).evaluate(method)
                _, prompts = add_content(
                    self, function, "system", f"returned to `@{dotted_name(method)}`", is_sent=True
                )
                if isinstance(agent, Unknown) and isinstance(owner := agent.owner and known(agent.owner), Call):
                    self.facts.attachments.append(Attachment(owner.place.span, prompts=tuple(prompts)))

    def _call(self, node: cst.Call, frame: Frame) -> None:
        call = describe_call(node, frame)
        owner = frame.statement.scope.scope
        if dotted_name(node.func) == "super().__init__" and owner.keyword == "class":
            # Setting up a subclass of an SDK's agent is making one.
            call = Call(owner.name, ready(Class(owner, frame.context)), call.arguments, call.keywords, call.place)
        if call.name == "dict":
            self._fields(frame.evaluate(node), frame)
        elif found := self._catalog.sink_of(call, dotted_name(node.func)) or _home_made_agent(call):
            self._request(*found, call, node, frame)
        elif message := as_message(call):
            add_content(self, message.content, message.role, f"sent as a {message.role} message")
        elif tool := self._tool_finder.made_by(call):
            self.add_tool(tool)
        elif {"model", "messages"} <= call.keywords.entries.keys() and (sink := body_sink(call.keywords)):
            self._prompt_finder.keys(call.keywords)
            if not isinstance(known(call.callee()), Function | Class):
                self._request(BODY, sink, call, node, frame)
        elif call.name in ("mount", "import_server"):
            self._mount(call)
        else:
            self._prompt_finder.arguments(call, dotted_name(node.func))
            is_toolkit = call.name == "register" and "tool" in frame.statement.scope.scope.code.lower()
            self._loose_tools(call.argument("tools", *([0] if is_toolkit else [])), call.place)

    def _fields(self, value: Value, frame: Frame) -> None:
        if not isinstance(value, Map):
            return
        if message := as_message(value):
            add_content(self, message.content, message.role, f"sent as a {message.role} message")
        elif tool := as_tool(value, self):
            self.add_tool(tool)
        elif sink := body_sink(value):
            request = RequestReader(self, BODY, sink, as_call(value, "")).read(request_name(frame))
            self.facts.requests += [request] if request else []
        else:
            self._prompt_finder.keys(value)

    def _tool_spec(self, of: Class) -> None:
        """LlamaIndex makes a tool of each method that `spec_functions` names."""
        instance, framework = some_instance(of), self._catalog.framework_behind(of) or HOME_MADE
        for item in items_of(classes.class_attribute(of, "spec_functions", instance), of.place):
            # A pair names a method and its async twin.
            named = item.value.items[0].value if isinstance(item.value, Seq) and item.value.items else item.value
            method = classes.class_attribute(of, constant(named) or "", instance)
            if isinstance(method, Function) and (tool := self.tool_of(method, framework)):
                self.add_tool(tool)

    def _returned_tools(self, statement: Statement, frame: Frame) -> None:
        if isinstance(node := node_of(statement), cst.Return) and node.value:
            self._loose_tools(frame.evaluate(node.value), line_place(statement))

    def _loose_tools(self, listed: Value, place: Location) -> None:
        """Documented functions in a list of tools are tools, whoever gets the list."""
        for item in items_of(listed, place):
            for value in options(item.value):
                tool = self.tool_of(value, HOME_MADE) if isinstance(value, Function) else None
                if tool and tool.description.parts:
                    self.add_tool(tool)

    def _request(self, framework: Framework, sink: Sink, call: Call, node: cst.Call, frame: Frame) -> None:
        name = constant(call.argument("name", *((0,) if sink.kind == "server" else ()))) or request_name(frame)
        scope = frame.statement.scope
        may_have_history = _ADDING.search(scope.outline.code, scope.start, scope.end) is not None
        request = RequestReader(self, framework, sink, call).read(name, keep_empty=may_have_history)
        if request is None:
            return
        if sink.kind == "call":
            names = [tool.name for tool in request.tools]
            is_runner = call.name == "tool_runner" or any(
                tool.framework for tool in request.tools if sink.api == "gemini"
            )
            dispatch = dispatch_of(node, frame, names) if names and not is_runner else None
            request = replace(request, dispatch=dispatch, history=history_of(node, frame, sink, request))
        self.facts.requests.append(request)
        self.facts.superseded += _bodies(call, node, frame)

    def _mount(self, call: Call) -> None:
        given = [known(entry.value()) for entry in (*call.arguments, *call.keywords.entries.values())]
        server = next((value for value in given if isinstance(value, Call)), None)
        prefix = next(filter(None, map(constant, given)), None)
        framework = server and self._catalog.framework_behind(server)
        if server and prefix and framework and framework.serves and owner_of(call):
            self.facts.mounts.append(Mount(server.place.span, prefix.strip("/") + "_"))


def expressions(statement: Statement, frame: Frame) -> Iterator[tuple[cst.CSTNode, Frame]]:
    """Every node of the statement, each with the frame that the evaluator would have there."""
    root = node_of(statement)
    pending = [(root, frame)] if root else []
    while pending:
        node, frame = pending.pop()
        if isinstance(node, cst.Assign | cst.AnnAssign | cst.AugAssign) and node.value:
            target = node.targets[-1].target if isinstance(node, cst.Assign) else node.target
            frame = naming_target(target, node.value, frame)
        elif isinstance(node, _COMPREHENSIONS):
            frame = frame.with_locals(dict.fromkeys(_loop_names(node.for_in), frame.unknown(node)))
        elif isinstance(node, cst.Lambda):
            frame = frame.with_locals({each.name.value: frame.unknown(each) for each in node.params.params})
        if not isinstance(node, cst.Name | cst.SimpleString | cst.Annotation):
            yield node, frame
            pending += [(child, frame) for child in children(node)][::-1]


def _loop_names(clause: cst.CompFor | None) -> Iterator[str]:
    while clause:
        yield from (node.value for node, _ in walk(clause.target) if isinstance(node, cst.Name))
        clause = clause.inner_for_in


def _home_made_agent(call: Call) -> tuple[Framework, Sink] | None:
    keywords = call.keywords.entries.keys()
    is_agent = call.name.lower().endswith(("agent", "assistant")) and keywords & set(_HOME_MADE_AGENT.system)
    return (HOME_MADE, _HOME_MADE_AGENT) if is_agent and keywords & {"model", "llm", "tools"} else None


def request_name(frame: Frame) -> str:
    scope = frame.statement.scope
    if scope.keyword != "def":
        return frame.unit.name or "<module>"
    return f"{scope.scope.name}.{scope.name}" if scope.scope.keyword == "class" else scope.name


def _bodies(call: Call, node: cst.Call, frame: Frame) -> list[Span]:
    """The dicts that the call sends, which would otherwise be requests of their own."""
    spread = [frame.evaluate(argument.value) for argument in node.args if argument.star == "**"]
    body = known(call.argument("body"))
    spread += [body.argument(0)] if isinstance(body, Call) else []
    return [option.place.span for value in spread for option in options(value) if isinstance(option, Map)]
