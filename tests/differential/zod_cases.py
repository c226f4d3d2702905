"""Tools' parameters in zod, and how each library is given them and asked for the schema that it sends."""

SHARED = """\
const Address = z.object({ street: z.string().describe("Street"), zip: z.string().length(5) });
const Day = z.enum(["mon", "tue"]);
const paging = { page: z.number().default(1), size: z.number().max(100).optional() };
const LIMIT = 20;
"""

CASES = {
    "primitives": 'z.object({ a: z.string().describe("A text"), b: z.number(), c: z.boolean(), d: z.null() })',
    "empty": "z.object({})",
    "optional": 'z.object({ a: z.string().optional().describe("After"), b: z.number().describe("Before").optional() })',
    "optional_among_others": """z.object({ a: Day.optional(), b: z.number().int().min(1).describe("How many"),
        c: z.string().email().nullable(), d: z.array(z.string()).max(3), e: z.string().nullish() })""",
    "described_bounds": 'z.object({ a: z.string().min(1).describe("A"), b: z.array(Day).describe("B").max(2) })',
    "transformed": "z.object({ a: z.string().transform((text) => text.length) })",
    "nullable": 'z.object({ a: z.string().nullable().describe("May be null"), b: z.number().min(1).nullable() })',
    "nullable_object": "z.object({ a: z.object({ b: z.string() }).nullable(), c: Day.nullable() })",
    "nullish": 'z.object({ a: z.string().nullish(), b: z.array(z.string()).describe("Names").nullish() })',
    "defaults": 'z.object({ a: z.string().default("x"), b: z.boolean().default(false).describe("Whether") })',
    "optional_default": "z.object({ a: z.number().optional().default(LIMIT), b: z.array(z.string()).default([]) })",
    "string_bounds": "z.object({ a: z.string().min(1).max(LIMIT), b: z.string().length(2), c: z.string().trim() })",
    "number_bounds": "z.object({ a: z.number().gt(0).lte(1), b: z.number().positive(), c: z.number().multipleOf(5) })",
    "integers": "z.object({ a: z.number().int(), b: z.number().int().min(1).max(9), c: z.number().int().positive() })",
    "formats": "z.object({ a: z.string().email(), b: z.string().url(), c: z.string().uuid() })",
    "dates": "z.object({ a: z.string().datetime(), b: z.string().date() })",
    "regex": r"z.object({ a: z.string().regex(/^[a-z]+\d{2}$/) })",
    "coerced": "z.object({ a: z.coerce.number().min(0), b: z.coerce.boolean() })",
    "enums": 'z.object({ a: Day.describe("A day"), b: z.literal("x"), c: z.literal(3), d: z.enum(["one"]) })',
    "arrays": "z.object({ a: z.array(z.string()).min(1).max(3), b: z.number().array(), c: z.array(Day) })",
    "nested": 'z.object({ a: z.array(z.object({ b: z.string().describe("Inner") })).describe("Outer") })',
    "unions": "z.object({ a: z.union([z.string(), z.number()]), b: z.string().or(z.array(z.string())) })",
    "literal_union": 'z.object({ a: z.union([z.literal("x"), z.literal("y")]) })',
    "tagged_union": """z.object({ a: z.discriminatedUnion("kind", [
        z.object({ kind: z.literal("x"), b: z.string() }), z.object({ kind: z.literal("y") })]) })""",
    "records": "z.object({ a: z.record(z.string(), z.number()), b: z.record(z.string(), z.unknown()) })",
    "tuples": "z.object({ a: z.tuple([z.number(), z.string()]) })",
    "anything": 'z.object({ a: z.any().describe("Anything"), b: z.unknown(), c: z.array(z.any()) })',
    "strict": "z.object({ a: z.object({ b: z.string() }).strict() }).strict()",
    "passthrough": "z.object({ a: z.object({ b: z.string() }).passthrough() })",
    "catchall": "z.object({ a: z.object({}).catchall(z.number()) })",
    "reused": "z.object({ from: Address, to: Address })",
    "reused_described": 'z.object({ from: Address.describe("From"), to: Address.describe("To") })',
    "spread": "z.object({ query: z.string(), ...paging })",
    "extended": "Address.extend({ city: z.string() }).omit({ zip: true })",
    "picked": "Address.pick({ street: true }).merge(z.object({ day: Day }))",
    "partial": "Address.partial()",
    "refined": 'z.object({ a: z.string().refine((text) => text !== "x").describe("Not x") })',
    "described_root": 'z.object({ a: z.string() }).describe("The whole")',
    "readonly": "z.object({ a: z.array(z.string()).readonly() })",
}

ZOD4_CASES = {
    "top_level_formats": "z.object({ a: z.email(), b: z.url(), c: z.uuid(), d: z.iso.datetime(), e: z.int() })",
    "object_kinds": "z.object({ a: z.strictObject({ b: z.string() }), c: z.looseObject({ d: z.string() }) })",
    "meta": 'z.object({ a: z.string().meta({ description: "A text", examples: ["x"] }) })',
    "unset": """z.object({ a: z.string().uuid().meta({ pattern: undefined }),
        b: z.int().meta({ minimum: undefined, maximum: undefined }) })""",
}

# By name: the imports, a statement that makes the tool NAME of the type SCHEMA, and the majors of zod that it takes.
# Each statement leaves, in `sent`, a function that gives the schema which the library sends.
LIBRARIES = {
    "mcp": (
        """import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
        const server = new McpServer({ name: "cases", version: "1" });""",
        """server.registerTool("NAME", { description: "Does a thing.", inputSchema: SCHEMA }, async () => ({}));
        sent.NAME = () => listed(server, "NAME");""",
        (3, 4),
    ),
    "mcp-2": (
        """import { McpServer } from "@modelcontextprotocol/server";
        const server = new McpServer({ name: "cases", version: "1" });""",
        """server.registerTool("NAME", { description: "Does a thing.", inputSchema: SCHEMA }, async () => ({}));
        sent.NAME = () => listed(server, "NAME");""",
        (4,),
    ),
    "zod-to-json-schema": (
        'import { zodToJsonSchema } from "zod-to-json-schema";',
        """const made = { name: "NAME", description: "Does a thing.", inputSchema: zodToJsonSchema(SCHEMA) };
        sent.NAME = () => made.inputSchema;""",
        (3,),
    ),
    "toJSONSchema": (
        "",
        """const made = { name: "NAME", description: "Does a thing.", inputSchema: z.toJSONSchema(SCHEMA) };
        sent.NAME = () => made.inputSchema;""",
        (4,),
    ),
    "ai": (
        'import { asSchema, tool } from "ai";',
        """const NAME = tool({ description: "Does a thing.", inputSchema: SCHEMA });
        sent.NAME = () => asSchema(NAME.inputSchema).jsonSchema;""",
        (3, 4),
    ),
    "fastmcp": (
        """import { FastMCP } from "fastmcp";
        const server = new FastMCP({ name: "cases", version: "1.0.0" });""",
        """server.addTool({ name: "NAME", description: "Does a thing.", parameters: SCHEMA, execute: async () => "" });
        sent.NAME = () => listed(server, "NAME");""",
        (3, 4),
    ),
    "claude-agent-sdk": (
        'import { createSdkMcpServer, tool } from "@anthropic-ai/claude-agent-sdk";',
        """const made = tool("NAME", "Does a thing.", SCHEMA.shape, async () => ({}));
        sent.NAME = () => listed(createSdkMcpServer({ name: "cases", tools: [made] }).instance, "NAME");""",
        (4,),
    ),
    "langchain": (
        """import { tool } from "@langchain/core/tools";
        import { convertToOpenAITool } from "@langchain/core/utils/function_calling";""",
        """const made = tool(async () => "", { name: "NAME", description: "Does a thing.", schema: SCHEMA });
        sent.NAME = () => convertToOpenAITool(made).function.parameters;""",
        (3, 4),
    ),
    "openai": (
        'import { zodFunction } from "openai/helpers/zod";',
        """const made = zodFunction({ name: "NAME", description: "Does a thing.", parameters: SCHEMA });
        sent.NAME = () => made.function.parameters;""",
        (3, 4),
    ),
    "openai-agents": (
        'import { tool } from "@openai/agents";',
        """const made = tool({ name: "NAME", description: "Does a thing.", parameters: SCHEMA, execute() {} });
        sent.NAME = () => made.parameters;""",
        (4,),
    ),
    "anthropic": (
        'import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";',
        """const made = betaZodTool({ name: "NAME", description: "Does a thing.", inputSchema: SCHEMA, run() {} });
        sent.NAME = () => made.input_schema;""",
        (4,),
    ),
}
LIBRARIES["ai-7"] = LIBRARIES["ai"]


def cases_for(major):
    return CASES | ZOD4_CASES if major == 4 else CASES


def program(library, major):
    """It prints the schema of each case that the library accepts."""
    imports, statement, _ = LIBRARIES[library]
    blocks = [
        f"try {{\n{statement.replace('NAME', name).replace('SCHEMA', schema)}\n}} catch {{}}\n"
        for name, schema in cases_for(major).items()
    ]
    return (
        f'import {{ z }} from "zod";\nimport {{ listed, print }} from "./convert.mjs";\n{imports}\n'
        f"{SHARED}const sent = {{}};\n{''.join(blocks)}await print(sent);\n"
    )
