"""A local stand-in for the providers' APIs, and a way to run a program against it and see what it sends."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TIMEOUT_SECONDS = 180
QUIET = {
    "OTEL_SDK_DISABLED": "true",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "HF_HUB_OFFLINE": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "AWS_EC2_METADATA_DISABLED": "true",
}
ANSWER = "Done."
# By how the path ends. Each is the least that the provider's SDK takes for an answer that is not streamed.
REPLIES = {
    "/chat/completions": {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "stand-in",
        "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": ANSWER}}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    },
    "/responses": {
        "id": "1",
        "object": "response",
        "created_at": 1,
        "model": "stand-in",
        "status": "completed",
        "output": [
            {
                "id": "2",
                "type": "message",
                "role": "assistant",
                "status": "completed",
                "content": [{"type": "output_text", "text": ANSWER, "annotations": []}],
            }
        ],
    },
    "/messages": {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": [{"type": "text", "text": ANSWER}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    },
    ":generateContent": {
        "candidates": [{"content": {"role": "model", "parts": [{"text": ANSWER}]}, "finishReason": "STOP"}]
    },
    "/converse": {
        "output": {"message": {"role": "assistant", "content": [{"text": ANSWER}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
        "metrics": {"latencyMs": 1},
    },
}


class Recorder(ThreadingHTTPServer):
    """Keeps the path and the body of each request in `seen`. Use it in a `with` statement."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self, home):
        """It points each SDK here. Any other address is reached through here too, and refused."""
        return {
            **QUIET,
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), self.url),
            "NO_PROXY": "127.0.0.1",
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"), "stand-in"),
            **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "stand-in"),
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{self.url}/v1"),
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "AWS_ENDPOINT_URL"), self.url),
            "AWS_DEFAULT_REGION": "us-east-1",
        }


def requests_sent_by(program, python=sys.executable, stop_after=None):
    """Runs a file in its own folder, to its end or until it has sent so many requests. Returns (path, body) pairs."""
    program = Path(program).resolve()
    log = program.with_suffix(".log")
    with Recorder() as recorder, log.open("w") as output:
        process = subprocess.Popen(
            [python, program.name],
            cwd=program.parent,
            env=recorder.environment(program.parent),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if stop_after and len(recorder.seen) >= stop_after:
                break
            time.sleep(0.02)
        process.kill()
        process.wait()
    assert recorder.seen, f"{program.name} sent nothing:\n{log.read_text()}"
    return recorder.seen[:stop_after]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        if not path.startswith("/"):
            self.send_error(403)
            return
        self.server.seen.append((path, json.loads(data)))
        reply = next((reply for ending, reply in REPLIES.items() if path.endswith(ending)), None)
        answer = json.dumps(reply or {"error": {"message": "the stand-in does not stream"}}).encode()
        self.send_response(200 if reply else 400)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass
