"""CrewAI."""

from promptlint.discover.frameworks.entry import Framework, Sink, ToolMaker

FRAMEWORK = Framework(
    name="crewai",
    modules=("crewai", "crewai_tools"),
    sinks=(
        Sink(
            calls=("Agent",), kind="agent", system=("backstory", "goal"), model=("llm",), requires=("goal", "backstory")
        ),
    ),
    makers=(ToolMaker(calls=("tool",)),),
)
