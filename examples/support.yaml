# The nightly job that files each finished conversation.
triage:
  model: claude-haiku-4-5
  max_tokens: 200
  system_prompt: |
    You file finished support conversations for Fernway Cycles.
    Give one label: delivery, return, warranty, sizing, billing or other.
    Then add one sentence on what the customer wanted and whether they got it.
