import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../../support/project.ts";
import { dashboard } from "./support.ts";

const files = {
  "workflows/w.yaml": { name: "w", steps: [{ id: "a", run: "echo said" }] },
  "private.txt": "private words",
};

test("only the token, from the dashboard's own origin and under a loopback name, gets in", async () => {
  const p = project(files);
  const ui = await dashboard(p);
  const authorization = `Bearer ${ui.token}`;
  const status = async (path, headers, body?) => (await ui.send(path, { headers, body })).status;
  const launch = { workflow: "w", inputs: {} };

  expect(ui.url).toBe(`http://127.0.0.1:${ui.port}/?token=${ui.token}`);
  for (const path of ["/api/", "/api/runs", "/api/workflows", "/api/unknown", "/%61pi/runs", "/api/runs?token="])
    expect(await status(path, {}), path).toBe(401);
  expect(await status("/api/runs", { authorization: `${authorization}x` })).toBe(401);
  expect(await status("/api/runs", {}, launch)).toBe(401);

  for (const origin of ["http://other.example", "null", `http://127.0.0.1:${ui.port + 1}`])
    expect(await status("/api/runs", { authorization, origin }, launch), origin).toBe(403);
  for (const host of ["other.example", `127.0.0.1.other.example:${ui.port}`]) {
    expect(await status("/api/runs", { authorization, host, origin: `http://${host}` }), host).toBe(403);
    expect(await status("/", { host }), host).toBe(403);
  }
  expect((await ui.get("runs")).runs).toEqual([]);

  expect(await status(`/api/runs?token=${ui.token}`, {})).toBe(200);
  expect(await status("/api/runs", { authorization, host: "localhost:9", origin: "http://localhost:9" })).toBe(200);

  const page = await ui.send("/", { headers: {} });
  expect(page.text).not.toContain(ui.token);
  expect(page.headers["content-security-policy"]).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(page.headers["content-security-policy"]).not.toMatch(/unsafe|\*|http|data:/);
  expect(page.headers).toMatchObject({ "referrer-policy": "no-referrer", "cache-control": "no-store" });
  expect(page.headers["access-control-allow-origin"]).toBeUndefined();
});

test("no file is served but a run's own", async () => {
  const p = project(files);
  const { run } = (await p.crew(["run", "w", "--json"])).json;
  const ui = await dashboard(p);
  expect((await ui.get(`runs/${run}/log?job=1`)).text).toBe("said\n");
  const log = join(p.dir, ".git/crew/runs", run, "logs/1.log");
  rmSync(log);
  symlinkSync(join(p.dir, "private.txt"), log);

  const refusals = {
    "/private.txt": 404,
    "/../lib/main.cjs": 404,
    "/api/runs/..%2F..%2F..": 404,
    [`/api/runs/${run}/log?job=../../../../../private.txt`]: 400,
    [`/api/runs/${run}/log?job=1&from=-1`]: 400,
    [`/api/runs/${run}/log?job=1`]: 403,
  };
  for (const [path, status] of Object.entries(refusals)) expect((await ui.send(path)).status, path).toBe(status);
  expect((await ui.get(`runs/${run}/changes?path=private.txt`)).text).toBe("");
  const byPath = await ui.launch("./private.txt");
  expect([byPath.status, byPath.json.message]).toEqual([400, 'there is no workflow "./private.txt"']);
});

test("each start has its own token, a taken port is a clear fault, and a signal ends it cleanly", async () => {
  const p = project(files);
  const [first, second] = await Promise.all([dashboard(p), dashboard(p)]);
  expect(first.token).not.toBe(second.token);
  const taken = await p.crew(["ui", "--port", `${first.port}`]);
  expect([taken.code, taken.stderr]).toEqual([2, expect.stringContaining("leave out --port")]);
  first.child.kill("SIGINT");
  expect((await first.done).code).toBe(0);
});
