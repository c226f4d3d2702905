"""Schemas rebuilt from source. tests/differential checks the same against the real frameworks."""

from textwrap import dedent

import pytest

HEADER = """
from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum, auto
from typing import Annotated, Any, List, Literal, NewType, NotRequired, Optional, Required, TypedDict, Union
from mcp.server.fastmcp import FastMCP
from pydantic import BaseModel, ConfigDict, Field
server = FastMCP("shop")
"""


@pytest.fixture
def tool_for(scratch):
    def tool_for(parameters, definitions="", **files):
        source = f'{HEADER}{dedent(definitions)}\n@server.tool()\ndef act({parameters}):\n    """Do it."""\n'
        scratch.write({"app.py": source, **{f"{name}.py": text for name, text in files.items()}})
        [tool] = scratch.run("report", "--output-format", "json").json["tools"]
        return tool

    return tool_for


STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        ("Optional[str]", {"anyOf": [STRING, NULL]}),
        ("None | str | Union[int, str]", {"anyOf": [STRING, INTEGER, NULL]}),
        ("'list[str]'", {"items": STRING, "type": "array"}),
        ("List['int']", {"items": INTEGER, "type": "array"}),
        ("set[int]", {"items": INTEGER, "type": "array", "uniqueItems": True}),
        ("tuple[int, ...]", {"items": INTEGER, "type": "array"}),
        ("tuple[int, str]", {"prefixItems": [INTEGER, STRING], "minItems": 2, "maxItems": 2, "type": "array"}),
        ("dict[str, Any]", {"additionalProperties": True, "type": "object"}),
        ("Literal['a']", {"const": "a", "type": "string"}),
        ("Literal['a', 1]", {"enum": ["a", 1]}),
        ("NewType('Id', int)", INTEGER),
        ("Annotated[list[int], Field(min_length=1)]", {"items": INTEGER, "minItems": 1, "type": "array"}),
        ("Annotated[int | None, Field(ge=-1)]", {"anyOf": [{"minimum": -1, **INTEGER}, NULL]}),
    ],
)
def test_types(tool_for, annotation, expected):
    tool = tool_for(f"x: {annotation}")
    assert tool["input_schema"]["properties"]["x"] == expected | {"title": "X"}
    assert not tool["at_least"]


def test_a_field_as_the_default(tool_for):
    schema = tool_for("a: int = Field(..., alias='b'), c: list = Field(default_factory=list), d: int = Field(3)")
    assert list(schema["input_schema"]["properties"]) == ["b", "c", "d"]
    assert schema["input_schema"]["required"] == ["b"]
    assert schema["input_schema"]["properties"]["d"]["default"] == 3


def test_automatic_enum_values(tool_for):
    definitions = """
    class Size(IntEnum):
        SMALL = 5
        LARGE = auto()
    class Speed(StrEnum):
        FAST = auto()
    """
    schema = tool_for("speed: Speed, size: Size = Size.LARGE", definitions)["input_schema"]
    assert (schema["$defs"]["Size"]["enum"], schema["$defs"]["Speed"]["enum"]) == ([5, 6], ["fast"])
    assert schema["properties"]["size"] == {"$ref": "#/$defs/Size", "default": 6}


def test_models_across_files(tool_for):
    base = """
    from typing import ClassVar
    from pydantic import BaseModel
    class Base(BaseModel, extra="forbid"):
        table: ClassVar[str] = "t"
        _hidden: int = 0
        parent: "Base | None" = None
    """
    definitions = "from base import Base\nclass Item(Base):\n    label: str"
    item = tool_for("item: Item", definitions, base=base)["input_schema"]["$defs"]["Item"]
    assert (list(item["properties"]), item["required"]) == (["parent", "label"], ["label"])
    assert item["additionalProperties"] is False
    assert item["properties"]["parent"]["anyOf"][0] == {"$ref": "#/$defs/Base"}


def test_which_keys_a_typed_dict_requires(tool_for):
    definitions = """
    class Loose(TypedDict, total=False):
        a: int
        b: Required[int]
    class Tight(Loose):
        c: int
        d: NotRequired[int]
    """
    assert tool_for("x: Tight", definitions)["input_schema"]["$defs"]["Tight"]["required"] == ["b", "c"]


@pytest.mark.parametrize(
    ("parameters", "definitions"),
    [
        ("x: Thing", "from elsewhere import Thing"),
        ("x: Thing", "from elsewhere import Base\nclass Thing(Base):\n    a: int"),
        ("x: int = Field(description=describe())", "from elsewhere import describe"),
        ("x: Tree", "Tree = Union[int, list['Tree']]"),
        ("x: 'not valid ['", ""),
    ],
)
def test_what_is_unknown_makes_the_weight_a_lower_bound(tool_for, parameters, definitions):
    assert tool_for(parameters, definitions)["at_least"]


def chain(length, fields):
    models = [f"class M{n}(BaseModel):\n" + "".join(f"    {f}: M{n - 1}\n" for f in fields) for n in range(1, length)]
    return "class M0(BaseModel):\n    a: int\n" + "".join(models)


def test_a_long_chain_of_models_is_read_once_each(tool_for):
    assert len(tool_for("x: M299", chain(300, "ab"))["input_schema"]["$defs"]) == 300


@pytest.mark.parametrize(
    "definitions",
    [chain(41, "ab"), "M0 = int\n" + "".join(f"M{n + 1} = tuple[M{n}, M{n}]\n" for n in range(40))],
    ids=["models", "aliases"],
)
def test_a_schema_that_doubles_is_refused(scratch, definitions):
    source = (
        f'{HEADER}{definitions}\nfrom langchain_core.tools import tool\n@tool\ndef act(x: M40):\n    """Do it."""\n'
    )
    [finding] = scratch.write({"app.py": source}).findings()
    assert finding["rule"] == "unreadable-file"
    assert "limit" in finding["message"]
