"""LangChain.js and LangGraph.js."""

from promptlint.languages.typescript.framework import DRAFT_2020, Dialect, Maker, ScriptFramework
from promptlint.recognize.conventions import Run
from promptlint.recognize.framework import MessageCalls, Sink
from promptlint.schema.walk import Schema


def _closed_along_objects(schema: Schema) -> Schema:
    """It makes an object strict, and so those that lie directly in it or in its arrays."""
    if isinstance(schema.get("items"), dict):
        return schema | {"items": _closed_along_objects(schema["items"])}
    if "properties" not in schema:
        return schema
    properties = {
        name: _closed_along_objects(inner) if name in schema.get("required", ()) else inner
        for name, inner in schema["properties"].items()
    }
    return schema | {"properties": properties, "additionalProperties": False}


FRAMEWORK = ScriptFramework(
    name="langchain",
    modules=("langchain", "@langchain/", "deepagents"),
    sinks=(
        Sink(
            calls=("createAgent", "createReactAgent", "createDeepAgent", "createToolCallingAgent"),
            kind="agent",
            system=("system_prompt", "prompt", "state_modifier", "message_modifier", "instructions"),
            model=("model", "llm"),
            output=("response_format",),
            more_tools=("middleware", "subagents"),
            memory=("checkpointer", "checkpoint_saver"),
            runs=(Run(methods=("invoke", "stream", "streamEvents"), messages=("messages",)),),
        ),
        Sink(calls=("invoke", "stream"), messages=(0,), model=("self",), tools=("tools", "1.tools")),
    ),
    makers=(
        Maker(calls=("tool",), name=("1.name",), description=("1.description",), schema=("1.schema",)),
        Maker(calls=("DynamicStructuredTool", "DynamicTool"), schema=("schema",)),
    ),
    message_calls=MessageCalls(
        system=("SystemMessage", "SystemMessagePromptTemplate"),
        user=("HumanMessage", "HumanMessagePromptTemplate"),
        assistant=("AIMessage",),
        template_methods=("fromTemplate",),
        chat_template_methods=("fromMessages",),
    ),
    zod3=Dialect(refers=True),
    zod4=Dialect(draft=DRAFT_2020, side="output", finish=(_closed_along_objects,)),
)
