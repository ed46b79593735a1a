import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { MAX_RESULT } from "../../../src/frontends/mcp/bounded.ts";
import { CREW } from "../../support/project.ts";

/** Starts `crew mcp` in a project, with the official client. */
export async function connect({ dir, top, env }, flags = []) {
  const client = new Client({ name: "test", version: "1" });
  const faults = [];
  client.onerror = (error) => faults.push(error);
  const args = [CREW, "mcp", "--cwd", dir, ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: top, env }));
  onTestFinished(async () => {
    await client.close();
    expect(faults).toEqual([]);
  });
  const call = async (name, given = {}) => {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: given });
    if (isError) throw new Error(content[0].text);
    expect(content[0].text.length).toBeLessThanOrEqual(MAX_RESULT);
    return structuredContent ?? content[0].text;
  };
  const untilIdle = async (status) => {
    let last = status;
    while (last.live) last = await call("watch", { run: last.run, cursor: last.cursor });
    return last;
  };
  const tools = async () => (await client.listTools()).tools.map(({ name }) => name).sort();
  return { client, call, untilIdle, tools };
}
