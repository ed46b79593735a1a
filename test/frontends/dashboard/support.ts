import { request } from "node:http";
import { until } from "../../support/rig.ts";

/** Starts `crew ui` in a project. */
export async function dashboard(p, { port: wanted = 0, env = {} } = {}) {
  const server = p.start(["ui", "--json", "--port", `${wanted}`], { env });
  await until(() => server.seen.stdout.endsWith("}\n") || server.child.exitCode !== null);
  const { url, port, token } = JSON.parse(server.seen.stdout);

  /** With node:http, because fetch would neither send another Host nor leave a path as it is. */
  const send = (
    path,
    { body, headers = { authorization: `Bearer ${token}` }, method = body ? "POST" : "GET" }: Options = {},
  ) =>
    new Promise<Reply>((resolve, reject) => {
      const sent = request({ host: "127.0.0.1", port, path, method, headers, agent: false }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        const json = response.headers["content-type"]?.includes("json") ? JSON.parse(text) : undefined;
        resolve({ status: response.statusCode, headers: response.headers, text, json });
      });
      sent.on("error", reject).end(typeof body === "object" ? JSON.stringify(body) : body);
    });
  const get = async (path) => (await send(`/api/${path}`)).json;

  /** Follows a run as its page does, until `test` holds. */
  const reach = async (run, test) => {
    for (let seen = ""; ; ) {
      const page = await get(`runs/${run}?seen=${seen}`);
      if (test(page)) return page;
      seen = page.version;
    }
  };
  return {
    ...server,
    url,
    port,
    token,
    send,
    get,
    reach,
    stopped: (run) => reach(run, ({ live }) => !live),
    act: (run, body) => send(`/api/runs/${run}/actions`, { body }),
    launch: (workflow, more = {}) => send("/api/runs", { body: { workflow, inputs: {}, ...more } }),
  };
}

type Options = { body?: unknown; headers?: Record<string, string>; method?: string };
type Reply = { status; headers; text; json };
