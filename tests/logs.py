"""Made-up logs in each format, and what `promptlint usage` makes of them."""

import json
from datetime import UTC, datetime

START = datetime(2026, 12, 1, tzinfo=UTC).timestamp()
SONNET = "claude-sonnet-4-6"


def lines(records) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def iso(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat()


def message(number, *, calls=(), model=SONNET, uncached=0, read=0, write=0, output=0, **usage):
    """A response of Anthropic's API."""
    content = [{"type": "tool_use", "id": f"{name}_{number}", "name": name, "input": {}} for name in calls]
    counts = {"cache_read_input_tokens": read, "cache_creation_input_tokens": write, "output_tokens": output}
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content or [{"type": "text", "text": "private words"}],
        "usage": {"input_tokens": uncached, **counts, **usage},
    }


def turn(number, at=0, session="s1", line=None, **response):
    """A line of a Claude Code transcript."""
    frame = {"type": "assistant", "sessionId": session, "timestamp": iso(at), "cwd": "/work"}
    return {**frame, "message": message(number, **response), **(line or {})}


def boundary(at, session="s1"):
    about = {"trigger": "auto", "preTokens": 100_000}
    frame = {"type": "system", "subtype": "compact_boundary"}
    return {**frame, "sessionId": session, "timestamp": iso(at), "compactMetadata": about}


def exchange(number, tools, at=0, system="", **response):
    """A request of Anthropic's API that opens a conversation, and its response."""
    messages = [{"role": "user", "content": f"private question {number}"}]
    request = {"model": SONNET, "system": system, "tools": tools, "messages": messages}
    return {"timestamp": iso(at), "request": request, "response": message(number, **response)}


def span(number, attributes, parent=None, trace="a", at=0, prefix="gen_ai."):
    def value(plain):
        if isinstance(plain, list):
            return {"arrayValue": {"values": [value(each) for each in plain]}}
        if isinstance(plain, dict):
            return {"kvlistValue": {"values": [{"key": key, "value": value(each)} for key, each in plain.items()]}}
        return {"intValue": str(plain)} if isinstance(plain, int) else {"stringValue": plain}

    return {
        "traceId": trace,
        "spanId": str(number),
        "parentSpanId": str(parent or ""),
        "startTimeUnixNano": str(int((START + at) * 1e9)),
        "attributes": [{"key": prefix + key, "value": value(each)} for key, each in attributes.items()],
    }


def chat(tokens, **more):
    return {"operation.name": "chat", "request.model": SONNET, "usage.input_tokens": tokens, **more}


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def usage(scratch, records, *arguments):
    scratch.write({"log.jsonl": records if isinstance(records, bytes) else lines(records)})
    outcome = scratch.run("usage", "log.jsonl", "--output-format", "json", *arguments)
    assert outcome.code == 0, outcome.err
    return outcome.json


def tokens(document):
    return [document["totals"][f"{kind}_tokens"] for kind in ("uncached_input", "cache_read", "cache_write", "output")]


def tool_calls(document):
    return {entry["name"]: entry["calls"] for entry in document["tools"]}
