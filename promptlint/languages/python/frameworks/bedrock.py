"""Amazon Bedrock through boto3."""

from promptlint.languages.python.framework import PythonFramework
from promptlint.recognize.framework import Sink

FRAMEWORK = PythonFramework(
    name="bedrock",
    modules=("boto3", "aioboto3"),
    provider="bedrock",
    sinks=(
        Sink(
            calls=("converse", "converse_stream"),
            api="bedrock",
            system=("system",),
            messages=("messages",),
            tools=("toolConfig.tools",),
            tool_choice=("toolConfig.toolChoice",),
            model=("modelId",),
            requires=("modelId",),
        ),
        Sink(
            calls=("invoke_model", "invoke_model_with_response_stream"),
            # The body is in the model's own format, and `cachePoint` belongs to Converse.
            api="anthropic",
            system=("body.system",),
            messages=("body.messages",),
            tools=("body.tools",),
            tool_choice=("body.tool_choice",),
            model=("modelId",),
            requires=("modelId",),
        ),
    ),
)
