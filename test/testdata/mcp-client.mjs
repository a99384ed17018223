// Lists a server's tools with the TypeScript SDK, makes some calls, and prints all that as JSON.
// The SDK checks each result against its tool's output schema.
import { createRequire } from "node:module";

const { sdk, command, args, url, token, calls } = JSON.parse(process.argv[2]);
const load = (name) => createRequire(`${sdk}/`)(`@modelcontextprotocol/sdk/client/${name}.js`);

const headers = { Authorization: `Bearer ${token}` };
const transport = url
  ? new (load("streamableHttp").StreamableHTTPClientTransport)(new URL(url), { requestInit: { headers } })
  : new (load("stdio").StdioClientTransport)({ command, args, env: process.env });
const client = new (load("index").Client)({ name: "test", version: "1" });
await client.connect(transport);

const { tools } = await client.listTools();
const results = [];
for (const call of calls ?? []) {
  const result = await client.callTool(call, undefined, { timeout: 170_000 });
  results.push(result.isError ? `error: ${result.content[0].text}` : JSON.stringify(result.structuredContent));
}
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results }));
