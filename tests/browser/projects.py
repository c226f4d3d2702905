"""The made-up projects and logs whose pages are tested."""

import json
from itertools import islice, product

import logs

LONG_FOLDER = (
    "packages/customer_support_platform/src/customer_support_platform/{}/conversation_handling/implementations"
)
LONG_FILE = "automatic_reply_generation_with_retrieval.py"
MARKUP = "</script><img src=x onerror=alert(1)>"


def catalog():
    """An MCP server with 117 tools, whose names share their starts."""
    things = ["issue", "issue_comment", "pull_request", "pull_request_review", "pull_request_review_comment", "label"]
    things += ["branch", "release", "release_asset", "workflow", "workflow_run", "milestone", "project_item", "team"]
    things += ["discussion", "webhook", "deploy_key", "environment", "secret_alert", "notification"]
    pairs = islice(product(things, ["get", "list", "create", "update", "delete", "search"]), 117)
    tools = []
    for number, (thing, verb) in enumerate(pairs):
        properties = {
            name: {"type": "string", "title": name.title(), "description": f"The {name}"}
            for name in ["owner", "repo", "cursor", "state", "author", "sort", "since"][: 2 + number % 6]
        }
        properties[f"{thing}_id"] = {"type": "integer", "description": f"Which one to {verb}, as a listing numbers it"}
        remarks = "".join(f" Step {step} may take {number + step} seconds." for step in range(number % 7))
        description = f"{verb.title()} a {thing.replace('_', ' ')} of a repository.{remarks}"
        schema = {"type": "object", "properties": properties, "required": ["owner", "repo"]}
        tools.append({"name": f"{verb}_{thing}", "description": description, "inputSchema": schema})
    return {"forge.json": json.dumps({"tools": tools}, indent=2)}


def long_paths():
    """Requests of one name in files of one name. The largest is not the dearest, and one has no price."""
    files = {
        f"{LONG_FOLDER.format('billing')}/{LONG_FILE}": _agent("claude-haiku-4-5", 500),
        f"{LONG_FOLDER.format('shipping')}/{LONG_FILE}": _agent("claude-opus-5-6", 150),
        f"{LONG_FOLDER.format('returns')}/{LONG_FILE}": _agent("claude-opus-5-6", 160, cached=True),
        f"{LONG_FOLDER.format('warranty')}/{LONG_FILE}": _agent("homemade-7b", 40),
        f"{LONG_FOLDER.format('warranty')}/tools.py": _agent("claude-haiku-4-5", 2, tool="look.up"),
    }
    summary = "Summarize this conversation for the next agent. List the order, the fault and what was promised. " * 30
    return files | {"prompts.py": f"SUMMARY_USER_PROMPT = {summary!r}\n"}


def _agent(model, rules, cached=False, tool="look_up"):
    listed = "".join(f"- Orders of kind {number} go to desk {number % 9}.\n" for number in range(rules))
    system = '[{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}]' if cached else "SYSTEM"
    schema = {"type": "object", "properties": {MARKUP: {"type": "string"}}}
    return f'''import anthropic

SYSTEM = """# Role
You answer customers.

# Rules
{listed}"""
TOOLS = [{{"name": "{tool}", "description": "Finds an order.", "input_schema": {schema}}}]


def reply(tickets):
    for ticket in tickets:
        anthropic.Anthropic().messages.create(
            model="{model}",
            system={system},
            tools=TOOLS,
            messages=[{{"role": "user", "content": f"Answer this ticket in the customer's language: {{ticket}}"}}],
        )
'''


def transcript():
    """Twenty sessions on twenty days, each with a growing context."""
    return logs.lines(
        logs.turn(
            100 * day + turn,
            86_400 * day + 30 * turn,
            f"session-{day}",
            calls=["Read"],
            uncached=20,
            write=900 if turn else 9000,
            read=9000 + 900 * (turn - 1) if turn else 0,
            output=200,
        )
        for day in range(20)
        for turn in range(5 + day * 7 % 30)
    )
