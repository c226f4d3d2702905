"""What Claude Code does for the Claude Agent SDK, in whichever language that is used."""

from promptlint.recognize.conventions import OwnWords
from promptlint.recognize.switch_entries import CacheSetting, DeferSetting, Setting, Switches

OWN_WORDS = (OwnWords(unknown="the prompt and tools of Claude Code"),)

SWITCHES = Switches(
    caching=(CacheSetting(),), deferring=(DeferSetting(),), not_deferring=(Setting(path="env.ENABLE_TOOL_SEARCH"),)
)

SERVER_SWITCHES = Switches(deferring=(DeferSetting(),))

# Each stands for the latest model of its family.
MODEL_ALIASES = {
    "opus": "claude-opus-5-6",
    "sonnet": "claude-sonnet-5-6",
    "opusplan": "claude-sonnet-5-6",
    "haiku": "claude-haiku-5-5",
    "inherit": None,
    "default": None,
}
