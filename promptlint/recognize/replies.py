"""The parts of a model's reply, and how code answers a call to a tool that it does not have."""

import re

TEXT_KEYS = frozenset({"text", "output_text", "parsed", "output_parsed", "text_stream"})
KEYS_WITHOUT_CALLS = TEXT_KEYS | {"refusal", "usage", "usage_metadata", "usageMetadata", "id", "call_id", "toolUseId"}
KEYS_WITHOUT_CALLS |= {"role", "model", "type", "stop_reason", "finish_reason", "stopReason", "thinking"}
CALL_WORDS = (
    "tool_use",
    "toolUse",
    "ToolUse",
    "tool_call",
    "toolCall",
    "function_call",
    "functionCall",
    "FunctionCall",
)
REFUSAL = re.compile(
    r"unknown|unsupported|unrecogni|unexpected|unhandled|invalid|desconocid|no such"
    r"|not (?:found|implemented|supported|available)|^\W*error\b",
    re.IGNORECASE,
)
