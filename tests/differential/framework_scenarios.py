"""What is particular to one framework. Each source leaves its tool in `made`, or on its `server` or `toolset`."""

from differential import framework_cases as cases

SCENARIOS = {
    "mcp-context-and-method": (
        "mcp.server.mcpserver",
        cases.mcp_sent,
        '''
        from mcp.server.mcpserver import Context as Ctx, MCPServer
        from pydantic import BaseModel

        class Context(BaseModel):
            topic: str

        class Shop:
            def find(self, about: Context, call: Ctx) -> str:
                """Find a product."""

        server = MCPServer("shop")
        server.add_tool(Shop().find, name="find_product")
        ''',
    ),
    "mcp-pydantic-types": (
        "mcp.server.mcpserver",
        cases.mcp_sent,
        """
        from typing import Annotated, Literal, NamedTuple
        from annotated_types import Gt, MaxLen
        from mcp.server.mcpserver import MCPServer
        from pydantic import BaseModel, ConfigDict, Field, HttpUrl, PositiveInt, conint
        from pydantic.alias_generators import to_camel

        class Card(BaseModel):
            model_config = ConfigDict(alias_generator=to_camel, json_schema_extra={"examples": [{"kind": "card"}]})
            kind: Literal["card"]
            last_digits: Annotated[str, MaxLen(4)]

        class Cash(BaseModel, extra="allow"):
            kind: Literal["cash"]
            amount: Annotated[float, Gt(0)]

        class Point(NamedTuple):
            x: int
            y: int

        server = MCPServer("shop")

        @server.tool(description="Take a payment.")
        def pay(
            how: Annotated[Card | Cash, Field(discriminator="kind")],
            parts: conint(ge=1, le=12),
            till: PositiveInt,
            where: "Point",
            receipt: HttpUrl | None = None,
        ): ...
        """,
    ),
    "fastmcp-injected": (
        "fastmcp",
        cases.fastmcp_sent,
        '''
        from fastmcp import Context, FastMCP
        from fastmcp.dependencies import Depends

        server = FastMCP("shop")

        @server.tool("find_product")
        def find(query: str, ctx: Context | None = None, user: str = Depends(lambda: "me")) -> str:
            """Find a product.

            Args:
                query: What to look for.
                ctx: The context.
            """
        ''',
    ),
    "langchain-injected": (
        "langchain_core",
        cases.langchain_sent,
        '''
        from typing import Annotated
        from langchain_core.runnables import RunnableConfig
        from langchain_core.tools import InjectedToolArg, tool

        @tool("find_product")
        def made(query: str, config: RunnableConfig, user: Annotated[str, InjectedToolArg]) -> str:
            """Find a product."""

        made.description = "Look for a product by the words in its title."
        ''',
    ),
    "langchain-class": (
        "langchain_core",
        cases.langchain_sent,
        """
        from langchain_core.tools import BaseTool
        from shop_models import Address

        class Check(BaseTool):
            name: str = "check_address"
            description: str = "Check that an address exists."
            args_schema: type = Address

            def _run(self, **address): ...

        made = Check()
        """,
    ),
    "langchain-single-input": (
        "langchain_core",
        cases.langchain_sent,
        """
        from langchain_core.tools import Tool

        made = Tool("echo", lambda text: text, "Repeat the text.")
        """,
    ),
    "pydantic-ai-context": (
        "pydantic_ai",
        cases.pydantic_ai_sent,
        '''
        from pydantic_ai import RunContext, Tool

        def find(ctx: RunContext[int], query: str): ...

        find.__doc__ = """Find a product.

        Args:
            query: What to look for.
        """
        made = Tool(find, docstring_format="google")
        ''',
    ),
    "openai-agents-context": (
        "agents",
        cases.agents_sent,
        '''
        from agents import RunContextWrapper, function_tool

        @function_tool(name_override="find_product", description_override="Look for a product.")
        def made(ctx: RunContextWrapper[int], query: str):
            """Find a product.

            Args:
                query: What to look for.
            """
        ''',
    ),
    "claude-types": (
        "claude_agent_sdk",
        cases.claude_sent,
        """
        from typing import Annotated
        from claude_agent_sdk import tool

        TYPES = {"query": Annotated[str, "What to look for"], "tags": list[str], "n": int | None, "more": dict}

        @tool("find", "Find a product.", TYPES)
        async def made(arguments): ...
        """,
    ),
    "claude-typed-dict": (
        "claude_agent_sdk",
        cases.claude_sent,
        """
        from typing import Annotated, NotRequired, TypedDict

        from claude_agent_sdk import tool

        class Filters(TypedDict):
            brand: str
            max_price: NotRequired[Annotated[float, "In euros"]]

        @tool("find", "Find a product.", Filters)
        async def made(arguments): ...
        """,
    ),
    "llama-index-partial": (
        "llama_index.core",
        cases.llama_sent,
        '''
        from llama_index.core.tools import FunctionTool

        def find(query: str, key: str) -> str:
            """Find a product."""

        made = FunctionTool.from_defaults(fn=find, partial_params={"key": "k"})
        ''',
    ),
    "smolagents-class": (
        "smolagents",
        cases.smolagents_sent,
        """
        from smolagents import Tool

        class Find(Tool):
            name = "find"
            description = "Find a product."
            inputs = {
                "query": {"type": "string", "description": "What to look for"},
                "limit": {"type": "integer", "description": "How many", "nullable": True},
            }
            output_type = "string"

            def forward(self, query: str, limit: int | None = None): ...

        made = Find()
        """,
    ),
    "strands-context": (
        "strands",
        cases.strands_sent,
        '''
        from strands import ToolContext, tool

        @tool(context="call")
        def made(query: str, call: ToolContext, agent=None) -> str:
            """Find a product."""
        ''',
    ),
}
