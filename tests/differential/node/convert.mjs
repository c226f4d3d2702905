// What the programs of zod_cases.py share.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";

const lists = new Map();

async function toolsOf(server) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "1" });
  await server.connect(far);
  await client.connect(near);
  return (await client.listTools()).tools;
}

/** The schema that an MCP server gives a client for one tool. */
export async function listed(server, name) {
  if (!lists.has(server)) {
    lists.set(server, await toolsOf(server));
  }
  return lists.get(server).find((tool) => tool.name === name).inputSchema;
}

/** Prints each schema by its tool's name, less those that the library refuses. */
export async function print(sent) {
  const schemas = {};
  for (const [name, schema] of Object.entries(sent)) {
    try {
      schemas[name] = await schema();
    } catch (error) {
      console.error(name, error.message);
    }
  }
  // fastmcp keeps pinging its client.
  process.stdout.write(JSON.stringify(schemas), () => process.exit());
}
