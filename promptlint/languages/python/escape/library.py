"""What the standard library and the frameworks do with what they are given."""

import ast
from enum import Enum, auto

from promptlint.languages.python.escape.module import Module, last_name
from promptlint.languages.python.frameworks import frameworks
from promptlint.project.settings import Discovery


class Effect(Enum):
    NOTHING = auto()
    """It neither shows the argument nor gives it back."""
    SAME = auto()
    """Its result holds the subject where the argument does."""
    REORDERS = auto()
    PICKS = auto()
    PAIRS = auto()
    SERIALISES = auto()
    PARSES = auto()
    INSPECTS = auto()
    SHOWS = auto()


_NAMES = {
    Effect.NOTHING: "isinstance issubclass callable bool id any all hasattr super patch patch.object "
    "inspect.iscoroutinefunction inspect.isfunction inspect.isclass inspect.isawaitable inspect.ismethod "
    "asyncio.iscoroutinefunction asyncio.to_thread threading.Thread atexit.register anyio.run anyio.to_thread.run_sync",
    Effect.SAME: "list tuple dict iter type copy.copy copy.deepcopy typing.cast textwrap.dedent inspect.cleandoc "
    "types.MappingProxyType types.SimpleNamespace collections.OrderedDict dataclasses.asdict dataclasses.replace "
    "dataclasses.dataclass dataclasses.field functools.partial functools.cache functools.lru_cache "
    "functools.cached_property staticmethod classmethod property abc.abstractmethod typing.override typing.final "
    "typing_extensions.override contextlib.contextmanager contextlib.asynccontextmanager asyncio.run "
    "asyncio.create_task asyncio.wait_for string.Template jinja2.Template tenacity.retry backoff.on_exception "
    "pydantic.validate_call pydantic.TypeAdapter langsmith.traceable warnings.deprecated typing_extensions.deprecated "
    "cachetools.cached",
    Effect.REORDERS: "sorted reversed filter set frozenset itertools.chain itertools.islice collections.deque",
    Effect.PICKS: "next min max random.choice",
    Effect.PAIRS: "enumerate zip",
    Effect.SERIALISES: "str repr format json.dumps orjson.dumps yaml.dump yaml.safe_dump pickle.dumps pprint.pformat",
    Effect.PARSES: "json.load json.loads orjson.loads json5.load json5.loads yaml.load yaml.safe_load yaml.full_load "
    "tomllib.load tomllib.loads tomli.load tomli.loads toml.load toml.loads ast.literal_eval pickle.loads",
    Effect.INSPECTS: "inspect.signature inspect.getsource inspect.getfullargspec inspect.get_annotations "
    "typing.get_type_hints typing.get_args dataclasses.fields",
    Effect.SHOWS: "print help json.dump pprint.pprint",
}
_EFFECTS = {name: effect for effect, names in _NAMES.items() for name in names.split()}

# The last names of calls that make a path or a stream from a path, and of methods that do.
PATH_CALLS = frozenset(
    {"open", "Path", "PurePath", "join", "joinpath", "abspath", "realpath", "normpath", "expanduser", "resolve"}
    | {"absolute", "with_name", "str", "fspath", "files", "as_file", "sorted", "list", "get_template", "get_data"}
)
LISTING_CALLS = frozenset({"glob", "rglob", "iglob"})
READING_CALLS = frozenset({"read", "read_text", "read_bytes", "render"})
PATH_TESTS = frozenset({"exists", "is_file", "isfile", "stat", "close", "basename", "dirname", "getmtime"})

KEEPS_TEXT = frozenset(
    {"strip", "lstrip", "rstrip", "format", "format_map", "encode", "decode", "expandtabs", "lower", "upper", "join"}
    | {"casefold", "substitute", "safe_substitute", "render"}
)
SEARCHES_TEXT = frozenset(
    {"replace", "split", "rsplit", "partition", "rpartition", "index", "rindex", "find", "rfind", "count"}
    | {"startswith", "endswith", "removeprefix", "removesuffix"}
)
_REPORTING_CALLS = frozenset({"print", "pprint", "len", "echo", "debug", "info", "warning", "error", "exception"})
HTTP_CALLS = frozenset({"post", "request", "stream", "Request"})


def effect_of(name: str) -> Effect | None:
    return _EFFECTS.get(name.removeprefix("builtins.").removeprefix("unittest.mock."))


def only_reports(module: Module, node: ast.AST) -> bool:
    """Whether the expression is only printed, logged, counted or raised."""
    if isinstance(node, ast.Call) and last_name(node.func) in _REPORTING_CALLS:
        return True
    return isinstance(module.parents[node], ast.Raise)


class Role(Enum):
    SENDS = auto()
    MAKES_TOOL = auto()
    HOSTS = auto()
    DESCRIBES = auto()
    """It gives a tool's definition back, as data or as text."""


_TEXT_KEYWORDS = frozenset(
    {"description", "content", "text", "template", "prompt", "instructions", "system_prompt", "system_instruction"}
)
_DESCRIBERS = ("convert_to_", "render_text_", "format_tool", "function_schema", "function_to_", "get_json_schema")


class Frameworks:
    def __init__(self, discovery: Discovery) -> None:
        entries = frameworks(discovery)
        calls = [entry.message_calls for entry in entries]
        self._messages = {name for known in calls for name in (*known.system, *known.user, *known.chat_templates)}
        self._messages |= {call.partition(".")[0] for entry in entries for call in entry.template_makers}
        # These libraries do much besides calling a model, such as storing files.
        self._general = tuple(
            f"{module}."
            for entry in entries
            if entry.sinks and not entry.makers and all(sink.kind == "call" for sink in entry.sinks)
            for module in entry.modules
        )
        self._results = {name for entry in entries for name in entry.tool_results}
        self.modules = tuple(
            module if module.endswith("_") else f"{module}." for entry in entries for module in entry.modules
        )
        self._sinks = [(call, sink, entry) for entry in entries for sink in entry.sinks for call in sink.calls]
        self._makers = [call for entry in entries for maker in entry.makers for call in maker.calls]
        self._methods = {name for entry in entries for name in (*entry.run_methods, *entry.prompt_decorators)}
        self._configured = (*(sink.call for sink in discovery.sinks), *discovery.tool_decorators)

    def owns(self, origin: str) -> bool:
        return origin.replace("()", ".").startswith(self.modules)

    def is_for_a_model(self, origin: str) -> bool:
        is_general = origin.replace("()", ".").startswith(self._general)
        return self.owns(origin) and (not is_general or self._listed(origin.replace("()", "")) is not None)

    def takes_text(self, origin: str, keyword: object) -> bool:
        """Whether a text that it is given is for the model. An embedding or an upload is not."""
        steps = origin.replace("()", "").split(".")
        is_message = not self._messages.isdisjoint(steps[-2:]) or steps[-1] in self._methods
        return is_message or keyword in _TEXT_KEYWORDS or self._listed(".".join(steps)) is not None

    def labels_result(self, name: str) -> bool:
        return name in self._results

    def role(self, origin: str) -> Role:
        """Of one of a framework's own functions, classes or methods."""
        origin = origin.replace("()", "")
        if origin.rpartition(".")[2].startswith(_DESCRIBERS):
            return Role.DESCRIBES
        return self._listed(origin) or Role.HOSTS

    def configured_role(self, written: str) -> Role | None:
        return self._listed(written) if any(_ends_with(written, call) for call in self._configured) else None

    def likely_role(self, written: str, call: ast.AST) -> Role | None:
        """Of a method of an object that cannot be traced, such as a client that was passed in."""
        keywords = {keyword.arg for keyword in call.keywords} if isinstance(call, ast.Call) else set()
        for ending, sink, _ in self._sinks:
            is_complete = sink.requires is not None and (None in keywords or keywords >= set(sink.requires))
            if _ends_with(written, ending) and is_complete:
                return Role.SENDS if sink.kind == "call" else Role.HOSTS
        if "." in written and any(_ends_with(written, ending) for ending in self._makers):
            return Role.MAKES_TOOL
        return Role.HOSTS if "." in written and written.rpartition(".")[2] in self._methods - {"run"} else None

    def _listed(self, name: str) -> Role | None:
        for ending, sink, entry in self._sinks:
            # One word, such as `create`, sends a request only in the library that the entry is for.
            is_shared = "." in ending or sink.kind != "call" or not entry.modules
            if _ends_with(name, ending) and (is_shared or name.startswith(entry.modules)):
                return Role.SENDS if sink.kind == "call" else Role.HOSTS
        return Role.MAKES_TOOL if any(_ends_with(name, ending) for ending in self._makers) else None


def _ends_with(name: str, ending: str) -> bool:
    return name == ending or name.endswith(f".{ending}")
