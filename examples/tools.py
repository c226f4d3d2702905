"""The agent's tools, backed by one order and a short stock list."""

ORDERS = {"FW-20418": {"email": "customer@example.com", "items": ["JRS-M"], "parcel": "at the local depot"}}
STOCK = {"JRS-M": 0, "JRS-L": 14}

ORDER_ID = {"type": "string", "description": "Order number, such as FW-20418"}
SKU = {"type": "string", "description": "Product code"}

TOOLS = [
    {
        "name": "get_order",
        "description": "Get the items, status and payments of an order.",
        "input_schema": {"type": "object", "properties": {"order_id": ORDER_ID}, "required": ["order_id"]},
    },
    {
        "name": "find_orders",
        "description": "List a customer's order numbers, newest first.",
        "input_schema": {"type": "object", "properties": {"email": {"type": "string"}}, "required": ["email"]},
    },
    {
        "name": "track_parcel",
        "description": "Get the carrier's latest scan for an order.",
        "input_schema": {"type": "object", "properties": {"order_id": ORDER_ID}, "required": ["order_id"]},
    },
    {
        "name": "check_stock",
        "description": "Get how many of a product are in the warehouse.",
        "input_schema": {"type": "object", "properties": {"sku": SKU}, "required": ["sku"]},
    },
    {
        "name": "start_return",
        "description": "Start a return and email the customer a label.",
        "input_schema": {
            "type": "object",
            "properties": {"order_id": ORDER_ID, "sku": SKU},
            "required": ["order_id", "sku"],
        },
    },
    {
        "name": "open_claim",
        "description": "Open a warranty or damage claim.",
        "input_schema": {
            "type": "object",
            "properties": {"order_id": ORDER_ID, "fault": {"type": "string"}},
            "required": ["order_id", "fault"],
        },
    },
    {
        "name": "apply_coupon",
        "description": "Apply a coupon from the spring sale to an order that has not shipped yet.",
        "input_schema": {
            "type": "object",
            "properties": {"order_id": ORDER_ID, "code": {"type": "string", "description": "The coupon code"}},
            "required": ["order_id", "code"],
        },
    },
    {
        "name": "escalate",
        "description": "Hand the conversation to a person.",
        "input_schema": {"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"]},
    },
]


def run_tool(name: str, arguments: dict) -> object:
    if name == "get_order":
        return ORDERS.get(arguments["order_id"])
    if name == "find_orders":
        return [number for number, order in ORDERS.items() if order["email"] == arguments["email"]]
    if name == "track_parcel":
        return ORDERS.get(arguments["order_id"], {}).get("parcel")
    if name == "check_stock":
        return STOCK.get(arguments["sku"], 0)
    if name in ("start_return", "open_claim", "escalate"):
        return {"status": "received"}
    raise ValueError(f"unknown tool: {name}")
