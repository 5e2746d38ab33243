// An agent on the official TypeScript client. Each line of input is a tool call, or
// "list"; each line of output is its result.
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, mode] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.STEPWELL_TOKEN}` };
const client = new Client({ name: "test-agent", version: "1.0.0" }, { versionNegotiation: { mode } });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));

for await (const line of createInterface({ input: process.stdin })) {
  const progress = [];
  const onprogress = ({ message }) => progress.push(message);
  const result = await (line === "list" ? client.listTools() : client.callTool(JSON.parse(line), { onprogress }));
  console.log(JSON.stringify({ ...result, progress, revision: client.getNegotiatedProtocolVersion() }));
}
await client.close();
