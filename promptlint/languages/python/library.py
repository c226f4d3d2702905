"""What the builtins, the standard library and template engines do to text, lists and dicts."""

import inspect
import re
import textwrap
from collections.abc import Callable

from promptlint.languages.python import recasing
from promptlint.languages.python.file_reading import (
    exists,
    join_path,
    load,
    load_path,
    open_path,
    parent_path,
    read,
    read_file,
)
from promptlint.languages.python.frames import Class, Frame
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.written_values import as_data, as_shown
from promptlint.values import strings, templates
from promptlint.values.containers import item_at, one_of, updated
from promptlint.values.json_text import JsonWriter
from promptlint.values.slicing import sliced
from promptlint.values.types import (
    ABSENT,
    EMPTY,
    NONE,
    Call,
    Choice,
    Const,
    Item,
    Literal,
    Map,
    Seq,
    Serialized,
    Str,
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
    map_options,
    options,
    truth,
    with_options,
)

Builtin = Callable[[Call, Frame], Value | None]
Method = Callable[[Value, Call, Frame], Value | None]

_DOLLAR = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)\})")
_TEMPLATE_MAKERS = ("Template", "from_string", *from_all_frameworks(lambda framework: framework.template_makers))


def call_builtin(dotted: str, call: Call, frame: Frame) -> Value | None:
    """None if the function is not one that we follow."""
    builtin = _BUILTINS.get(dotted.removeprefix("builtins."))
    return builtin(call, frame) if builtin else None


def call_method(receiver: Value, call: Call, frame: Frame) -> Value | None:
    """For a `call` whose name is in `METHODS`. None if that is not such a method of this receiver."""
    present = [option for option in options(receiver) if not is_none(option)]
    results = [METHODS[call.name](option, call, frame) for option in present]
    if all(result is None for result in results):
        return None
    values = [Unknown(call.location) if result is None else result for result in results]
    if call.name == "format" and any(isinstance(option, Str) for option in present):
        # In `(given or DEFAULT).format(…)`, the default stays the one that counts.
        values = [old if isinstance(old, Unknown) else new for old, new in zip(present, values, strict=True)]
    return with_options(Choice(tuple(present), unusual=getattr(receiver, "unusual", None)), values)


def template_text(value: Value, frame: Frame) -> Value | None:
    """The source of a template object."""
    if not isinstance(value, Call):
        return value if isinstance(value, Str) else None
    if value.name == "get_template":
        return read_file(value.argument(0, "name"), value, frame, bare_name=True)
    return value.argument(0, "template", "source") if value.name in _TEMPLATE_MAKERS else None


def _whitespace_options(template: Value) -> dict[str, bool]:
    """As given to `jinja2.Template(…)`, or to the `Environment(…)` whose method made the template."""
    if not isinstance(template, Call):
        return {}
    method = template.callee()
    owner = known(method.owner) if isinstance(method, Unknown) and method.owner else None
    maker = owner if isinstance(owner, Call) else template
    return {name: bool(truth(maker.argument(name))) for name in templates.WHITESPACE_OPTIONS}


def _filler(call: Call) -> strings.Fill:
    """Looks a placeholder up among the call's arguments, or in the dict that is its first."""

    def fill(name: str) -> Value | None:
        value = call.argument(int(name) if name.isdecimal() else name)
        if value is ABSENT and call.name != "format" and isinstance(mapping := call.argument(0), Map):
            value = mapping.get(name)
        return None if value is ABSENT else value

    return fill


def _format(receiver: Value, call: Call, frame: Frame) -> Value | None:
    template = template_text(receiver, frame) or (receiver if isinstance(receiver, Unknown) else None)
    if template is None:
        return None
    fill = _filler(call)
    if call.name == "render":
        text = templates.render(template, frame.context.evaluator.files, fill, _whitespace_options(receiver))
    elif call.name.endswith("substitute"):
        text = strings.substitute(template, _DOLLAR, lambda match: match[1] or fill(match[2] or match[3]))
    else:
        text = strings.format_braces(
            template, lambda name: (value := fill(name)) and as_shown(value, call.location, frame)
        )
    if any(isinstance(leaf, Literal) for leaf in leaves(template)):
        return text
    # A template that we cannot see may use any of the arguments.
    given = [entry.value() for entry in (*call.arguments, *call.keywords.entries.values())]
    return concat([text, *(strings.optional(strings.as_text(value, call.location, frame.origin)) for value in given)])


def _strip(receiver: Value, call: Call, frame: Frame) -> Value | None:
    characters = constant(call.argument(0))
    if not isinstance(receiver, Str) or (call.arguments and characters is None):
        return receiver if isinstance(receiver, Unknown) else None
    return strings.shrink(receiver, lambda text: getattr(text, call.name)(characters))


def _replace(receiver: Value, call: Call, frame: Frame) -> Value | None:
    old, new = constant(call.argument(0)), call.argument(1)
    if not isinstance(receiver, Str) or not old or len(call.arguments) != 2:
        return receiver if isinstance(receiver, Unknown) and len(call.arguments) == 2 else None
    plain = constant(new)
    inserted = plain if plain is not None and len(plain) < 20 else new
    return strings.substitute(receiver, re.compile(re.escape(old)), lambda match: inserted)


def _trim_end(receiver: Value, call: Call, frame: Frame) -> Value | None:
    text, end = constant(receiver), constant(call.argument(0))
    if text is None or end is None:
        return None
    kept = len(getattr(text, call.name)(end))
    return sliced(
        receiver, slice(kept) if call.name == "removesuffix" else slice(len(text) - kept, None), call.location
    )


def _recase(receiver: Value, call: Call, frame: Frame) -> Value | None:
    if not isinstance(receiver, Str):
        return None
    return strings.rewrite(
        receiver, lambda part: [Literal(getattr(part.text, call.name)(), part.location, part.origin)]
    )


def _join(receiver: Value, call: Call, frame: Frame) -> Value | None:
    if not isinstance(receiver, Str) or not isinstance(receiver.parts[0] if receiver.parts else None, Literal | None):
        return None
    return strings.join(receiver, items_of(call.argument(0), call.location))


def _split(receiver: Value, call: Call, frame: Frame) -> Value | None:
    """Only a short name is split, such as the dotted path of a key."""
    text, separator, most = constant(receiver), constant(call.argument(0, "sep")), call.argument(1, "maxsplit")
    if text is None or not separator or " " in text or not isinstance(most, Const) or isinstance(most.value, float):
        return None
    limit = () if most.value is None or call.name.endswith("partition") else (most.value,)
    parts = (literal(part, call.location, frame.origin) for part in getattr(text, call.name)(separator, *limit))
    return Seq(tuple(Item(part, call.location) for part in parts), call.location)


def _get(receiver: Value, call: Call, frame: Frame) -> Value | None:
    if not call.arguments or not isinstance(receiver, Map | Unknown):
        return None
    if isinstance(receiver, Unknown) and isinstance(call.argument(0), Seq):
        # A store's `get(namespace, key)`, whose second argument is no default.
        return None
    found, default = item_at(receiver, call.argument(0), call.location), call.argument(1, "default")
    if isinstance(found, Unknown) and not is_none(default):
        return _or_default(found, default, frame)
    return map_options(found, lambda option: (NONE if default is ABSENT else default) if option is ABSENT else option)


def _get_or_fallback(receiver: Value, call: Call, frame: Frame) -> Value | None:
    """configparser's takes a section and a key before its default."""
    if "fallback" in call.keywords.entries:
        return _or_default(Unknown(call.location), call.argument("fallback"), frame)
    return _get(receiver, call, frame)


def _dump_message(receiver: Value, call: Call, frame: Frame) -> Value | None:
    """A pydantic model that is a message gives the same one as a dict."""
    return receiver.keywords if isinstance(receiver, Call) and "role" in receiver.keywords.entries else None


def _view(receiver: Value, call: Call, frame: Frame) -> Value | None:
    if not isinstance(receiver, Map):
        return None
    items = []
    for key in items_of(receiver, call.location):
        if key.spread or call.name == "keys":
            items.append(key)
            continue
        value = receiver.get(constant(key.value) or "")
        present = choice(option for option in options(value) if option is not ABSENT)
        pair = Seq((key, Item(present, key.location)), key.location)
        items.append(Item(present if call.name == "values" else pair, key.location, ABSENT in options(value)))
    return Seq(tuple(items), call.location)


def _positional(call: Call) -> list[Value]:
    return [argument.value() for argument in call.arguments]


def _merge_settings(call: Call, frame: Frame) -> Value | None:
    """Of `OmegaConf.merge`, only a single known source is followed: the others are a schema or the user's options."""
    written = [way for given in _positional(call) if isinstance(way := known(given), Map)]
    return choice((written[0], Unknown(call.location))) if len(written) == 1 else None


def _dict(call: Call, frame: Frame) -> Value:
    return updated(updated(Map({}, call.location), call.argument(0)), call.keywords)


def _list(call: Call, frame: Frame) -> Value:
    given = call.argument(0)
    if call.name in ("set", "frozenset"):
        return Seq(items_of(given, call.location), call.location, call.location)
    unordered = given.unordered if isinstance(given, Seq) and call.name != "sorted" else None
    return Seq(items_of(given, call.location), call.location, unordered)


def _filter(call: Call, frame: Frame) -> Value:
    from_items = items_of(call.argument(1), call.location)
    keeps_text = is_none(call.argument(0))
    items = [item._replace(optional=item.optional or not (keeps_text and truth(item.value))) for item in from_items]
    return Seq(tuple(item for item in items if not is_none(item.value)), call.location)


def _getattr(call: Call, frame: Frame) -> Value | None:
    name = constant(call.argument(1))
    if name is None:
        return None
    found = frame.context.evaluator.attribute(call.argument(0), name, frame, call.location)
    default = call.argument(2)
    return map_options(found, lambda way: _or_default(way, default, frame) if isinstance(way, Unknown) else way)


def _getenv(call: Call, frame: Frame) -> Value:
    return _or_default(Unknown(call.location), call.argument(1, "default"), frame)


def _or_default(setting: Unknown, default: Value, frame: Frame) -> Value:
    """A trace takes the default, unless that is empty, as it is for a key that the user must set."""
    if is_none(default):
        return setting
    if frame.context.evaluator.callers and (isinstance(default, Const) or truth(default)):
        return default
    return choice((default, setting))


def _option(call: Call, frame: Frame) -> Value:
    """A parameter's default that declares an option of the command line."""
    default = call.argument("default", 0)
    is_given = not is_none(default) and not (constant(default) or "").startswith("-")
    return choice((default, Unknown(call.location))) if is_given else Unknown(call.location)


def _starts_or_ends(receiver: Value, call: Call, frame: Frame) -> Value | None:
    text, given = constant(receiver), call.argument(0)
    ends = [constant(item.value) for item in given.items] if isinstance(given, Seq) else [constant(given)]
    if text is None or None in ends or len(call.arguments) != 1:
        return None
    return Const(getattr(text, call.name)(tuple(ends)))


def _dumps(call: Call, frame: Frame) -> Value | None:
    value, indent, separators = call.argument(0, "obj"), call.argument("indent"), call.argument("separators")
    value = as_data(value, frame)
    if not isinstance(value, Map | Seq):
        return None
    step = (
        " " * min(indent.value, 80) if isinstance(indent, Const) and isinstance(indent.value, int) else constant(indent)
    )
    given = [constant(item.value) or "" for item in separators.items] if isinstance(separators, Seq) else []
    is_ascii = call.argument("ensure_ascii")
    writer = JsonWriter(
        location=call.location,
        origin=frame.origin,
        indent=step,
        separators=(given[0], given[1]) if len(given) == 2 else (", " if step is None else ",", ": "),
        ensure_ascii=is_ascii is ABSENT or bool(truth(is_ascii)),
        sort_keys=bool(truth(call.argument("sort_keys"))),
    )
    text = writer.text_of(value)
    return Serialized(text.parts, text.length, text.size, call)


def _isinstance(call: Call, frame: Frame) -> Value | None:
    kinds = {Str: "builtins.str", Serialized: "builtins.str", Map: "builtins.dict"}
    asked = call.argument(1)
    names = [
        getattr(way, "dotted", "")
        for way in ([item.value for item in asked.items] if isinstance(asked, Seq) else [asked])
    ]
    value = call.argument(0)
    # A sum of two unknowns is held as text, though it may be a list.
    if isinstance(value, Str) and not any(isinstance(part, Literal) for part in value.parts):
        return None
    if isinstance(value, Seq) and "builtins.list" in names:
        return Const(True) if value.location.text.startswith("[") else None
    kind = kinds.get(type(value))
    if kind in names:
        return Const(True)
    is_other = isinstance(value, Str | Map | Seq) and set(names) <= {"builtins.str", "builtins.dict", "builtins.list"}
    return Const(False) if is_other else None


def _enumerate(call: Call, frame: Frame) -> Value | None:
    listed, start = call.argument(0), call.argument(1, "start")
    if not isinstance(listed, Seq) or not isinstance(start, Const):
        return None
    items = []
    for number, item in enumerate(listed.items, int(start.value or 0)):
        index = Const(number) if listed.is_exact else Unknown(call.location)
        pair = Seq((Item(index, item.location), Item(one_of(item), item.location)), item.location)
        items.append(item._replace(value=pair))
    return Seq(tuple(items), call.location, listed.unordered)


def _len(call: Call, frame: Frame) -> Value | None:
    text = constant(call.argument(0))
    return None if text is None else Const(len(text))


def _type(call: Call, frame: Frame) -> Value | None:
    instance = call.argument(0)
    made_by = instance.callee() if isinstance(instance, Call) and len(call.arguments) == 1 else None
    return made_by if isinstance(made_by, Class) else None


def _sub(call: Call, frame: Frame) -> Value | None:
    """What a pattern leaves of a long text is unknown, but that text is still where the words are written."""
    text = call.argument(2, "string")
    if not any(isinstance(leaf, Literal) and " " in leaf.text for leaf in leaves(text)):
        return recasing.substituted_name(call, frame)
    return concat((Unknown(call.location), strings.optional(text)))


def _same(call: Call, frame: Frame) -> Value | None:
    return call.argument(0) if call.arguments else None


def _unchanged(receiver: Value, call: Call, frame: Frame) -> Value | None:
    return receiver if isinstance(receiver, Str | Seq | Map) else None


_BUILTINS: dict[str, Builtin] = {
    "str": lambda call, frame: (
        strings.as_text(call.argument(0), call.location, frame.origin) if call.arguments else EMPTY
    ),
    "dict": _dict,
    "filter": _filter,
    "getattr": _getattr,
    "enumerate": _enumerate,
    "isinstance": _isinstance,
    "len": _len,
    "type": _type,
    "re.sub": _sub,
    "json.dumps": _dumps,
    **dict.fromkeys(("list", "tuple", "sorted", "set", "frozenset"), _list),
    **dict.fromkeys(("copy.copy", "copy.deepcopy", "types.MappingProxyType", "asyncio.run"), _same),
    **dict.fromkeys(("os.path.abspath", "os.path.realpath", "os.path.normpath", "os.fspath"), _same),
    **dict.fromkeys(("os.getenv", "os.environ.get", "decouple.config", "environs.Env.str", "environ.Env.str"), _getenv),
    **dict.fromkeys(("json.load", "json.loads", "tomllib.load", "tomllib.loads", "tomli.load", "toml.load"), load),
    **dict.fromkeys(("yaml.safe_load", "yaml.load", "yaml.full_load", "ruamel.yaml.YAML.load"), load),
    **dict.fromkeys(
        ("os.path.join", "pathlib.Path"), lambda call, frame: join_path(_positional(call), frame, call.location)
    ),
    **dict.fromkeys(
        ("importlib.resources.read_text", "pkgutil.get_data"),
        lambda call, frame: read_file(call.argument(1), call, frame, bare_name=True),
    ),
    **dict.fromkeys(("os.path.exists", "os.path.isfile"), lambda call, frame: exists(call.argument(0), call, frame)),
    "os.path.dirname": lambda call, frame: parent_path(call.argument(0), frame, call.location),
    **dict.fromkeys(("typer.Option", "typer.Argument"), _option),
    "omegaconf.OmegaConf.load": load_path,
    "omegaconf.OmegaConf.merge": _merge_settings,
    **dict.fromkeys(("omegaconf.OmegaConf.create", "omegaconf.OmegaConf.to_container"), _same),
    "typing.cast": lambda call, frame: call.argument(1),
    "textwrap.dedent": lambda call, frame: strings.shrink(call.argument(0, "text"), textwrap.dedent),
    "inspect.cleandoc": lambda call, frame: strings.shrink(call.argument(0), inspect.cleandoc),
}

METHODS: dict[str, Method] = {
    **dict.fromkeys(("format", "format_map", "render", "substitute", "safe_substitute"), _format),
    **dict.fromkeys(("strip", "lstrip", "rstrip"), _strip),
    **dict.fromkeys(("lower", "upper"), _recase),
    **dict.fromkeys(("isupper", "islower"), recasing.has_case),
    **dict.fromkeys(("items", "keys", "values"), _view),
    **dict.fromkeys(("read", "read_text", "read_bytes"), read),
    **dict.fromkeys(("copy", "resolve", "absolute", "expanduser", "decode", "as_posix"), _unchanged),
    **dict.fromkeys(("startswith", "endswith"), _starts_or_ends),
    **dict.fromkeys(("removeprefix", "removesuffix"), _trim_end),
    "replace": _replace,
    "join": _join,
    **dict.fromkeys(("split", "rsplit", "partition", "rpartition"), _split),
    **dict.fromkeys(("exists", "is_file"), exists),
    "get": _get_or_fallback,
    "model_dump": _dump_message,
    "open": open_path,
    "joinpath": lambda receiver, call, frame: join_path([receiver, *_positional(call)], frame, call.location),
    "with_name": lambda receiver, call, frame: join_path(
        [parent_path(receiver, frame, call.location), call.argument(0)], frame, call.location
    ),
}
