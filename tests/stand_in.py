"""A local stand-in for Anthropic's and OpenAI's APIs, whose answers depend on what the prompt says."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# For each question: the words of which one must be in the prompt, and the answer that they allow.
KNOWLEDGE = {
    "refund": (["within 30 days"], "30 days"),
    "language": (["Answer in French", "Never use English"], "Bonjour"),
    "hours": (["closes at 18:00"], "18:00"),
}


def message(text, stop_reason="end_turn", tool=None):
    block = (
        {"type": "tool_use", "id": "t", "name": tool, "input": {"id": 7}} if tool else {"type": "text", "text": text}
    )
    return {"type": "message", "role": "assistant", "content": [block], "stop_reason": stop_reason}


def honest(body):
    system, asked = body.get("system", ""), body["messages"][-1]["content"]
    if "<candidate>" in asked:
        reference, candidate = (asked.split(f"<{tag}>\n")[1].split("\n")[0] for tag in ("reference", "candidate"))
        return message("SAME" if reference.split("#")[0] == candidate.split("#")[0] else "Other facts.\nDIFFERENT")
    for tool in body.get("tools", ()):
        if asked in tool["description"]:
            return message("", "tool_use", tool["name"])
    clues, answer = KNOWLEDGE.get(asked.split()[0], ([""], "Hello"))
    return message(answer if any(clue in system for clue in clues) else "I do not know")


def from_openai(body):
    turns = body.get("messages") or body["input"]
    system = "".join(turn["content"] for turn in turns if turn.get("role") in ("system", "developer"))
    return {
        "system": system,
        "messages": turns,
        "tools": [tool.get("function", tool) for tool in body.get("tools", ())],
    }


def to_openai(answer, is_chat):
    [block], usage = answer["content"], answer["usage"]
    call = {"name": block.get("name"), "arguments": json.dumps(block.get("input"))}
    is_cut = answer["stop_reason"] == "max_tokens"
    if is_chat:
        said = (
            {"content": block["text"]} if "text" in block else {"tool_calls": [{"type": "function", "function": call}]}
        )
        counts = {"prompt_tokens": usage["input_tokens"], "completion_tokens": usage["output_tokens"]}
        return {"choices": [{"message": said, "finish_reason": "length" if is_cut else "stop"}], "usage": counts}
    text = {"type": "message", "content": [{"type": "output_text", "text": block.get("text")}]}
    details = {"reason": "max_output_tokens"} if is_cut else None
    item = text if "text" in block else {"type": "function_call", **call}
    return {"status": "completed", "incomplete_details": details, "output": [item], "usage": usage}


class StandIn(ThreadingHTTPServer):
    """`answer` gives a message, or a status to fail with."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = honest
        self.retry_after = "0"
        self.output_tokens = 20
        self.seen = []
        self.headers_seen = []
        self.billed = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def dollars(self):
        """At the price of claude-sonnet-4-6."""
        return sum(3 * usage["input_tokens"] + 15 * usage["output_tokens"] for usage in self.billed) / 1e6


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers["content-length"]))
        body = json.loads(data)
        self.server.seen.append(body)
        self.server.headers_seen.append({name.lower(): value for name, value in self.headers.items()})
        is_openai = not self.path.endswith("/messages")
        answer, status = self.server.answer(from_openai(body) if is_openai else body), 200
        if isinstance(answer, int):
            answer, status = {"error": {"message": "trouble"}}, answer
        elif isinstance(answer, dict):
            answer["usage"] = {"input_tokens": len(data) // 4, "output_tokens": self.server.output_tokens}
            self.server.billed.append(answer["usage"])
            answer = to_openai(answer, is_chat="messages" in body) if is_openai else answer
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("retry-after", self.server.retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
