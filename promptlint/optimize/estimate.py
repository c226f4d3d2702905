"""What a run would take, before anything is sent."""

import json
from collections.abc import Iterable

from msgspec import Struct

from promptlint.cost.scale import Scale
from promptlint.optimize.bodies import Body, weigh
from promptlint.optimize.client import Client
from promptlint.optimize.tasks import Task
from promptlint.providers.target import Target

# What a reply is taken to weigh, until the original's replies are in the cache.
ASSUMED_REPLY_TOKENS = 300
JUDGE_FRAME_TOKENS = 150
JUDGE_REPLY_TOKENS = 40


class Estimate(Struct, frozen=True):
    """For a run in which every change is tried on every task. Most stop at the first task that breaks."""

    changes: int
    calls: int
    dollars: float


def estimate_runs(
    changes: int, drafts: int, bodies: Iterable[tuple[Task, Body]], client: Client, target: Target, scale: Scale
) -> Estimate:
    calls, dollars = 0, 0.0
    for task, body in bodies:
        known = client.recall(body)
        output = scale.text(str(known), target).tokens if known else min(ASSUMED_REPLY_TOKENS, body["max_tokens"])
        calls += drafts
        dollars += drafts * client.dollars(weigh(body, target, scale), output)
        if task.is_judged:
            shown = scale.text(json.dumps(body["messages"]), target).tokens + 2 * output + JUDGE_FRAME_TOKENS
            calls += drafts - 1
            dollars += (drafts - 1) * client.dollars(shown, JUDGE_REPLY_TOKENS)
    return Estimate(changes, calls, dollars)
