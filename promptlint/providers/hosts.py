"""How gateways, clouds and frameworks spell a model's name."""

import re

# Prefixes that LiteLLM, LangChain and Pydantic AI put before a name, as the price table's providers.
HOSTS = {
    "bedrock": "aws",
    "bedrock_converse": "aws",
    "azure_ai": "azure",
    "azure_openai": "azure",
    "vertex_ai": "vertex",
    "vertex_ai_beta": "vertex",
    "google-vertex": "vertex",
    "google_vertexai": "vertex",
    "google_anthropic_vertex": "vertex",
    "gemini": "google",
    "google-gla": "google",
    "google_genai": "google",
    "openai-chat": "openai",
    "openai-responses": "openai",
    "together_ai": "together",
    "fireworks_ai": "fireworks",
    "xai": "x-ai",
    "models": "",
    "ft": "",
}


def split_host(written: str) -> tuple[str, str, str]:
    """The host, the host's name for the model, and its maker's name for it.

    `bedrock/us.anthropic.claude-opus-5-v1` gives `aws`, `us.anthropic.claude-opus-5-v1` and `claude-opus-5`.
    """
    name = written.strip().lower().removeprefix("litellm/").removeprefix("litellm:").removeprefix("gateway/")
    host = ""
    if prefixed := re.match(r"([a-z_-]+)[:/](.+)", name):
        host = HOSTS.get(prefixed[1], prefixed[1])
        name = name if prefixed[1] == "ft" else prefixed[2]
    bare = name.rpartition("/")[2] or name
    if bedrock := re.fullmatch(r"(?:[a-z-]+\.)?anthropic\.(.+?)(?:-v\d+)?(?::\w+)*", bare):
        return "aws", bare, bedrock[1]
    if re.fullmatch(r"[a-z.-]+\.[\w-]+-v\d+:\d+", bare):
        return "aws", bare, bare
    if host in ("projects", "publishers") or "@" in bare:
        return "vertex", bare, bare.partition("@")[0]
    return host, name, bare.replace("gpt-35", "gpt-3.5")
