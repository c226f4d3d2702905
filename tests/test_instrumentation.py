"""Spans as real instrumentation writes them: the Anthropic SDK, talking to a stand-in for the API."""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from logs import message
from pytest import approx
from samples import listed, tool

pytest.importorskip("opentelemetry.exporter.otlp.json.file")
pytest.importorskip("opentelemetry.instrumentation.genai.anthropic")

CONVERSATIONS = 10
AGENT = f"""
import anthropic

client = anthropic.Anthropic()
TOOLS = {listed([tool("find"), tool("refund")])}

def answer(question):
    messages = [{{"role": "user", "content": question}}]
    while True:
        reply = client.messages.create(model="claude-sonnet-4-6", max_tokens=99, tools=TOOLS, messages=messages)
        if reply.stop_reason != "tool_use":
            return reply
        call = reply.content[0]
        result = {{"type": "tool_result", "tool_use_id": call.id, "content": globals()[call.name](**call.input)}}
        messages += [{{"role": "assistant", "content": reply.content}}, {{"role": "user", "content": [result]}}]

def find():
    return "shipped"
"""
DRIVER = f"""
import sys
from opentelemetry import trace
from opentelemetry.exporter.otlp.json.file import FileSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(FileSpanExporter("spans.jsonl"), max_export_batch_size=7))
trace.set_tracer_provider(provider)
if sys.argv[1] == "opentelemetry":
    from opentelemetry.instrumentation.genai.anthropic import AnthropicInstrumentor
    AnthropicInstrumentor().instrument()

import agent

for number in range({CONVERSATIONS}):
    with trace.get_tracer("shop").start_as_current_span("question"):
        agent.answer(f"Where is order {{number}}?")
provider.shutdown()
"""


class StandIn(BaseHTTPRequestHandler):
    answered = 0

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        StandIn.answered += 1
        if len(request["messages"]) == 1:
            reply = message(self.answered, calls=["find"], uncached=10, write=2000, output=30)
        else:
            reply = message(self.answered, uncached=50, read=2000, output=70)
        reply["stop_reason"] = "tool_use" if len(request["messages"]) == 1 else "end_turn"
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def api():
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


# The SDK's own spans do not list the tools, which makes the verdict a hint.
@pytest.mark.parametrize(("instrumentation", "severity"), [("opentelemetry", "warning"), ("sdk", "hint")])
def test_totals_and_unused_tool(scratch, api, instrumentation, severity):
    scratch.write({"agent.py": AGENT, "promptlint.toml": "limits.logged-requests = 20"})
    environment = {
        "ANTHROPIC_BASE_URL": api,
        "ANTHROPIC_API_KEY": "stand-in",
        "NO_PROXY": "127.0.0.1",
        "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE": "content",
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
    }
    subprocess.run([sys.executable, "-c", DRIVER, instrumentation], env=os.environ | environment, check=True)

    document = scratch.run("usage", "spans.jsonl", "--output-format", "json").json
    keys = ("requests", "uncached_input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    assert [document["totals"][key] / CONVERSATIONS for key in keys] == [2, 60, 2000, 2000, 100]
    assert document["totals"]["cost_usd"] == approx(CONVERSATIONS * (60 * 3 + 2000 * 4.05 + 100 * 15) / 1e6)
    assert (len(document["sessions"]), document["tools"][0]["calls"]) == (CONVERSATIONS, CONVERSATIONS)
    idle = [each["name"] for each in document["tools"] if each["never_called"]]
    assert idle == (["refund"] if instrumentation == "opentelemetry" else [])

    [finding] = scratch.findings("--usage", "spans.jsonl", "--select", "unused-tool")
    assert (finding["subject"], finding["severity"]) == ("refund", severity)
    assert "sent on 20 requests, never called" in finding["message"]
