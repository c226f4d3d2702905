"""The name of the model that a value stands for."""

import re

from promptlint.values.types import (
    ABSENT,
    Call,
    Map,
    Unknown,
    Value,
    constant,
    field,
    known,
)

_MODEL_NAME_KEYS = ("model", "model_id", "model_name", "modelId", "id", "deployment_name", "azure_deployment")


def model_name(value: Value, depth: int = 0) -> str | None:
    """A name, or the name inside a framework's object for the model."""
    value = known(value)
    if isinstance(value, Call) and depth < 4:
        callee = value.callee()
        inner = value.argument(*_MODEL_NAME_KEYS)
        if inner is ABSENT and isinstance(callee, Unknown) and isinstance(callee.owner, Call):
            return model_name(callee.owner, depth + 1)
        is_model = any(word in value.name.lower() for word in ("model", "chat", "llm"))
        name = model_name(value.argument(0) if inner is ABSENT and is_model else inner, depth + 1)
        # `models.get("reviewer")` gives a role; a model's own name has a version or a provider in it.
        return name if name and (inner is not ABSENT or re.search(r"[\d:/]", name)) else None
    if isinstance(value, Map) and depth < 4:
        return model_name(field(value, *_MODEL_NAME_KEYS), depth + 1)
    name = constant(value)
    return name if name and " " not in name and "{" not in name else None
