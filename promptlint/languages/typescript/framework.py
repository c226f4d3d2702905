"""What a framework's entry adds in TypeScript. It loads no parser, since the byte scan reads the entries too."""

from typing import Literal

from msgspec import Struct

from promptlint.recognize.framework import Framework, ToolMaker
from promptlint.recognize.schema_steps import Step

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"


class Dialect(Struct, frozen=True, kw_only=True):
    """How a library has zod's types converted to JSON Schema."""

    draft: str = DRAFT_7
    side: Literal["input", "output"] = "input"
    """zod 4 describes either. In the output, objects are closed and fields with a default are required."""
    refers: bool = False
    """In zod 3, a type that is used again becomes a `$ref` to where it first stood."""
    defines: bool = False
    """In zod 4, a type that is met twice moves to `$defs`. So does whatever lies inside one that was copied."""
    is_heavier_if_reused: bool = False
    """A type that is used again makes it repeat the whole schema, in a way that is not rebuilt."""
    is_rewritten: bool = False
    """The library then rewrites the schema for each model, in a way that is not rebuilt."""
    has_nullable_keyword: bool = False
    """In zod 3, it writes `nullable: true` for a plain type, and `items` for an array of anything."""
    finish: tuple[Step, ...] = ()


class Maker(ToolMaker, frozen=True, kw_only=True):
    """`schema` takes a zod type, an object of them, or JSON Schema."""

    named_by_key: bool = False
    """The model knows the tool by its key in an object of tools."""
    is_method: bool = False
    """It adds the tool to a server, and is told by its name and arguments if the server cannot be traced."""
    has_overloads: bool = False
    """Its description and its schema may each be left out, and the later arguments then move up."""


class ScriptFramework(Framework, frozen=True, kw_only=True, eq=False):
    """`modules` are packages, or scopes such as `@langchain/`."""

    makers: tuple[Maker, ...] = ()
    zod3: Dialect = Dialect()
    zod4: Dialect = Dialect()
    strict: bool | None = None
