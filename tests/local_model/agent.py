from openai import OpenAI

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "find_order",
            "description": "This tool allows you to find an order. Please note that it is important to give its id.",
            "parameters": {"type": "object", "properties": {"number": {"type": "integer"}}, "required": ["number"]},
        },
    },
    {
        "type": "function",
        "function": {
            "name": "get_weather",
            "description": "This tool allows you to get the weather. Please note that it is important to give a city.",
            "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
        },
    },
]


def act(question):
    messages = [{"role": "system", "content": "Always call a tool."}, {"role": "user", "content": question}]
    return OpenAI().chat.completions.create(model="smollm2", messages=messages, tools=TOOLS, tool_choice="required")
