"""Types that the sample functions import, so that they are read across files."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum, auto
from typing import Annotated, ClassVar, Literal, NewType, NotRequired

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

MAX_PAGE = 50
Sku = NewType("Sku", str)
Currency = Literal["EUR", "USD", "GBP"]
Quantity = Annotated[int, Field(ge=1, le=MAX_PAGE, description="How many units")]


class Colour(Enum):
    """A colour that we stock."""

    RED = "red"
    GREEN = "green"


class Priority(IntEnum):
    LOW = auto()
    HIGH = auto()


class Carrier(StrEnum):
    ROYAL_MAIL = auto()
    COURIER = auto()


class Address(BaseModel):
    """Where a parcel goes.

    Only street addresses, no boxes.
    """

    street: str = Field(description="Street and number", min_length=3)
    postcode: str | None = Field(None, pattern=r"^\d{5}$")
    country: str = "ES"


class Customer(Address):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)
    table: ClassVar[str] = "customers"
    _visits: int = 0

    full_name: str = Field(alias="fullName", examples=["Ada Lovelace"])
    """As printed on the label."""
    tags: list[str] = Field(default_factory=list, max_length=5)
    country: str = "FR"


class Category(BaseModel):
    label: str
    children: list[Category] = []


@dataclass
class Box:
    """A cardboard box."""

    width: float
    height: float = 1.5
    labels: list[str] = field(default_factory=list)


class Filters(TypedDict):
    """Narrows a search."""

    brand: str
    max_price: NotRequired[Annotated[float, Field(description="In euros")]]


class Paging(TypedDict, total=False):
    page: int
    size: int
