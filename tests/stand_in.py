"""A local stand-in for the Messages API, whose answers depend on what the prompt says."""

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


class StandIn(ThreadingHTTPServer):
    """`answer` gives a message, or a status to fail with."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = honest
        self.retry_after = "0"
        self.output_tokens = 20
        self.seen = []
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
        answer, status = self.server.answer(body), 200
        if isinstance(answer, int):
            answer, status = {"error": {"message": "trouble"}}, answer
        elif isinstance(answer, dict):
            answer["usage"] = {"input_tokens": len(data) // 4, "output_tokens": self.server.output_tokens}
            self.server.billed.append(answer["usage"])
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("retry-after", self.server.retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
