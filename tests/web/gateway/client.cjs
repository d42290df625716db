// An official TypeScript client, driven line by line: `node client.cjs sdk|client KEY`, with its package on NODE_PATH.
const [kind, key] = process.argv.slice(2);
const isOlder = kind === "sdk";
const { Client, StreamableHTTPClientTransport } = isOlder
  ? {
      ...require("@modelcontextprotocol/sdk/client/index.js"),
      ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
    }
  : require("@modelcontextprotocol/client");

const say = (value) => console.log(JSON.stringify(value));

async function call({ url, name, args, seconds }) {
  const client = new Client({ name: "test", version: "1" }, isOlder ? {} : { versionNegotiation: { mode: "auto" } });
  const headers = { Authorization: `Bearer ${key}` };
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  await client.connect(transport);
  const listed = (await client.listTools()).tools.map((tool) => tool.name);
  const options = { timeout: seconds * 1000, onprogress: ({ message }) => say({ progress: message }) };
  try {
    const result = await client.callTool({ name, arguments: args }, ...(isOlder ? [undefined, options] : [options]));
    say({ version: transport.protocolVersion, listed, text: result.content[0].text, is_error: result.isError });
  } catch (error) {
    say({ gave_up: String(error) });
  }
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => call(JSON.parse(line)))
  .on("close", () => process.exit());
