import anthropic

SYSTEM_PROMPT = """You are the support agent of Fernway Cycles, an online shop for bicycles and parts.
It is important to note that unused items can be returned within 30 days of delivery.
I would like you to ask for the order number in order to look anything up."""

FIND_ORDERS = {
    "name": "find_orders",
    "description": "List a customer's orders, newest first.",
    "input_schema": {
        "type": "object",
        "properties": {
            "customer_email": {"type": "string"},
            "placed_after": {"type": "string", "format": "date"},
            "shipping_country": {"type": "string"},
            "include_cancelled": {"type": "boolean"},
            "min_total": {"description": "In €, before tax", "type": "number"},
        },
    },
}


def answer(messages):
    return anthropic.Anthropic().messages.create(
        model="claude-opus-4-5", max_tokens=1024, system=SYSTEM_PROMPT, tools=[FIND_ORDERS], messages=messages
    )
