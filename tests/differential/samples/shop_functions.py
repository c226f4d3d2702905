"""Each function is given to each framework in turn, in a file of its own with these imports."""

# ruff: noqa: B006, B008, UP007, UP045
from datetime import date, datetime
from typing import Annotated, Any, Literal, Optional, Union
from uuid import UUID

from pydantic import Field
from shop_models import (
    Address,
    Box,
    Carrier,
    Category,
    Colour,
    Currency,
    Customer,
    Filters,
    Paging,
    Priority,
    Quantity,
    Sku,
)


def no_parameters() -> str:
    """List every open order."""


def google_style(query: str, limit: int = 10, exact: bool = False, boost: float = 0.5) -> str:
    """Search the catalogue.

    Matches titles first,
    then descriptions.

    Args:
        query: Words to look for. Quote a phrase
            to match it whole.
        limit (int): Most results to give.
        exact: Whether case matters.
        boost (float, optional): Weight of the title.

    Returns:
        One line for each product.

    Raises:
        ValueError: If the query is empty.
    """


def more_sections(order: str):
    """
    Cancel an order.

    When to use:
        Only after the customer has confirmed.

    Some words between sections.

    Note:
        Refunds take three days.

    Args:
        order: The order's number.

    Returns:
        str: A confirmation code.

    Examples:
        >>> more_sections("A1")
        'ok'

    Closing words after the sections.
    """


def cramped(order: str, reason: str) -> str:
    """Return an order.
    Args:
        order: The order's number.
        reason: Why it comes back.
    """


def numpy_style(order: str, express: bool = False) -> str:
    """Ship an order.

    Parameters
    ----------
    order : str
        The order's number,
        as printed.
    express : bool, optional
        Whether to pay for speed.

    Returns
    -------
    str
        The tracking code.

    Notes
    -----
    Not on Sundays.
    """


def sphinx_style(order: str, amount: float) -> str:
    """Refund an order.

    :param order: The order's number,
        as printed.
    :param float amount: How much to give back.
    :returns: The receipt.
    :raises ValueError: If it is too much.
    """


def annotated_text(city: Annotated[str, "Name of the city"], days: Annotated[int, "Days ahead"] = 3) -> str:
    """Estimate delivery.

    Args:
        city: Where to deliver.
    """


def annotated_fields(
    name: Annotated[str, Field(description="Product name", min_length=2, max_length=40)],
    count: Quantity,
    note: Annotated[str | None, Field(description="For the packer", max_length=80, examples=["fragile"])] = None,
) -> str:
    """Reserve stock.

    Args:
        name: What to reserve.
    """


def default_fields(
    price: float = Field(..., gt=0, multiple_of=0.5, description="New price"),
    tags: list[str] = Field(default_factory=list, min_length=1, description="Tags to add"),
    shelf: str = Field("A", title="Shelf code", json_schema_extra={"x-unit": "aisle"}),
) -> str:
    """Reprice a product.

    Args:
        price: In euros.
    """


def unions(a: Optional[int], b: Union[str, int] = "x", c: list[str] | None = None, d: "str | None" = None) -> str:
    """Compare products.

    Args:
        a: The first.
        b: The second.
        c: Any others.
        d: A label.
    """


def literals(currency: Currency, mode: Literal["fast"] = "fast", level: Literal[1, 2] | None = None) -> str:
    """Convert a price.

    Args:
        currency: The target.
        mode: How to round.
        level: How precise.
    """


def enums(priority: Priority, colour: Colour = Colour.RED, carrier: Carrier | None = Carrier.COURIER) -> str:
    """Order a sample.

    Args:
        colour: The shade.
    """


def containers(point: tuple[float, float], sizes: tuple[int, ...], codes: set[str], rows: list[list[int]] = []) -> str:
    """Plan a shelf."""


def mappings(stock: dict[str, int], extra: dict[str, Any], anything: dict, loose: list) -> str:
    """Import stock.

    Args:
        stock: Units by product.
        extra: Other columns.
        anything: Passed through.
        loose: Leftovers.
    """


def formats(day: date, moment: datetime, token: UUID, sku: Sku) -> str:
    """Book a slot."""


def untyped(first, second=2):
    """Add two things."""


def one_model(address: Address) -> str:
    """Check an address."""


def models(customer: Customer, others: list[Address], billing: Optional[Address] = None) -> str:
    """Register a customer.

    Args:
        customer: Who they are.
    """


def recursive(root: Category, depth: int = 1) -> str:
    """Replace the category tree."""


def records(box: Box, filters: Filters, paging: Paging | None = None) -> str:
    """Find what fits in a box."""


def variadic(first: str, *rest: int, **options: str) -> str:
    """Run a report."""
