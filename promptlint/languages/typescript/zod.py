"""Reads a chain of zod's calls, such as `z.string().min(1).optional()`, as the type that it builds."""

from dataclasses import dataclass, replace

from promptlint.languages.typescript.sites import dotted_of, receiver_of
from promptlint.values.containers import updated
from promptlint.values.types import ABSENT, Call, Choice, Entry, Map, Unknown, Value, field, known, ready

_NAMESPACES = ("coerce", "iso")
_WRAPPERS = ("optional", "nullable", "default", "prefault", "catch", "readonly", "pipe", "transform", "nonoptional")
_OPENNESS = {"strict": "strict", "passthrough": "loose", "loose": "loose", "strip": "strip"}
_OBJECTS = {"object": "strip", "strictObject": "strict", "looseObject": "loose"}
_REFINEMENTS = ("refine", "superRefine", "brand")
MAX_CHAIN = 100


@dataclass(eq=False)
class ZodType:
    """Like zod's own, each is a new object unless the source uses one twice."""

    kind: str
    call: Call
    """The call that gave it this kind, for its arguments."""
    root: Call
    """The call on `z` that the chain starts with."""
    inner: "ZodType | None" = None
    shape: Map | None = None
    openness: str = "strip"
    catchall: Value = ABSENT
    checks: tuple[Call, ...] = ()
    description: Value = ABSENT
    wrapper_description: Value = ABSENT
    """In zod 3, the description that it takes over from what it wraps."""
    metadata: Value = ABSENT
    parent: "ZodType | None" = None
    """The type of which a description or a check has made this copy."""


class Typed(Value, eq=False):
    """A field that a method such as `partial` has changed."""

    type: ZodType


def is_zod(value: Value) -> bool:
    for _ in range(MAX_CHAIN):
        value = known(value)
        value = value.options[0] if isinstance(value, Choice) else value
        if not isinstance(value, Call):
            break
        if _starts_chain(value):
            return value.name != "toJSONSchema"
        value = receiver_of(value)
    return isinstance(value, Typed)


def _starts_chain(call: Call) -> bool:
    owner = receiver_of(call)
    if isinstance(owner, Unknown) and owner.key in _NAMESPACES and owner.owner:
        owner = owner.owner
    if isinstance(owner, Call):
        return False
    package, _, name = dotted_of(call).partition(":")
    # Many frameworks hand out zod's `z` as their own.
    is_named_z = isinstance(owner, Unknown) and (owner.location.text == "z" or name.startswith("z."))
    return package.partition("/")[0] == "zod" or is_named_z


def shape_of(value: Value) -> Map | None:
    found = ZodReader().read(value)
    return found.shape if found else None


def description_of(value: Value) -> Value | None:
    found = ZodReader().read(value)
    return found.description if found else None


def _checked(inner: ZodType, check: Call) -> ZodType:
    return replace(inner, checks=(*inner.checks, check), parent=inner)


def _field_count(found: ZodType) -> int:
    return len(found.shape.entries) if found.shape else 0


class ZodReader:
    def __init__(self) -> None:
        self._types: dict[Value, ZodType | None] = {}
        self.has_chosen = False
        """Of several types that a branch chooses between, the one with the fewest fields was read."""

    def read(self, value: Value) -> ZodType | None:
        value = known(value)
        if isinstance(value, Typed):
            return value.type
        if isinstance(value, Choice):
            self.has_chosen = True
            return min(filter(None, map(self.read, value.options)), key=_field_count, default=None)
        if value not in self._types:
            self._types[value] = None
            self._types[value] = self._read_call(value) if isinstance(value, Call) else None
        return self._types[value]

    def _read_call(self, call: Call) -> ZodType | None:
        if not _starts_chain(call):
            inner = self.read(receiver_of(call))
            return inner and self._after_method(inner, call)
        if call.name in _OBJECTS:
            shape = known(call.argument(0)) if call.arguments else Map({}, call.location)
            fields = shape if isinstance(shape, Map) else Map({}, call.location, (shape,))
            return ZodType("object", call, call, shape=fields, openness=_OBJECTS[call.name])
        if call.name in ("optional", "nullable", "nullish"):
            inner = self.read(call.argument(0))
            return inner and self._after_method(inner, call)
        if call.name in ("array", "preprocess"):
            return ZodType(call.name, call, call, self.read(call.argument(0 if call.name == "array" else 1)))
        settings = (
            call.arguments[-1].value() if call.name in ("string", "number", "boolean") and call.arguments else None
        )
        return ZodType(
            call.name, call, call, wrapper_description=field(settings, "description") if settings else ABSENT
        )

    def _after_method(self, inner: ZodType, call: Call) -> ZodType | None:
        name = call.name
        inherited = inner.description if inner.description is not ABSENT else inner.wrapper_description
        if name == "describe":
            return replace(inner, description=call.argument(0), parent=inner)
        if name == "meta":
            return replace(inner, metadata=call.argument(0), parent=inner)
        if name == "nullish":
            nullable = ZodType("nullable", call, inner.root, inner, wrapper_description=inherited)
            return ZodType("optional", call, inner.root, nullable, wrapper_description=inherited)
        if name in (*_WRAPPERS, "array", "or", "and"):
            return ZodType(name, call, inner.root, inner, wrapper_description=ABSENT if name == "array" else inherited)
        if name in _REFINEMENTS:
            return _checked(inner, call)
        if name == "unwrap":
            return inner.inner
        if name.lower().endswith(("parse", "parseasync", "schema")):
            return None
        if inner.shape is None:
            return _checked(inner, call)
        return self._after_object_method(replace(inner, parent=None), call)

    def _after_object_method(self, inner: ZodType, call: Call) -> ZodType | None:
        name, shape, given = call.name, inner.shape or Map({}, call.location), known(call.argument(0))
        if name in _OPENNESS:
            return replace(inner, openness=_OPENNESS[name])
        if name == "catchall":
            return replace(inner, catchall=given)
        if name in ("extend", "safeExtend", "merge"):
            other = self.read(given)
            added = other.shape if other and other.shape else given
            return replace(inner, shape=updated(shape, added), description=ABSENT, wrapper_description=ABSENT)
        named = given.entries.keys() if isinstance(given, Map) else shape.entries.keys()
        if name in ("pick", "omit") and isinstance(given, Map):
            entries = {key: entry for key, entry in shape.entries.items() if (key in named) == (name == "pick")}
        elif name in ("partial", "required"):
            entries = {
                key: Entry(ready(self._with_presence(entry.value(), call)), entry.location) if key in named else entry
                for key, entry in shape.entries.items()
            }
        else:
            return None
        return replace(inner, shape=Map(entries, shape.location, shape.rest), description=ABSENT)

    def _with_presence(self, value: Value, call: Call) -> Value:
        found = self.read(value)
        if found is None:
            return value
        kind = "optional" if call.name == "partial" else "nonoptional"
        return Typed(ZodType(kind, call, found.root, found))
