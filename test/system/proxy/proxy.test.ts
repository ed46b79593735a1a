import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { proxyFor } from "../../../src/system/proxy/choose.ts";
import { flow } from "../../support/flow.ts";
import { receiver } from "../../support/receiver.ts";

const basic = (pair) => `Basic ${btoa(pair)}`;
const notifying = (...urls) =>
  flow(
    {
      workspace: { isolation: "none" },
      notify: urls.map((url) => ({ url, on: "finished" })),
      steps: [{ id: "a", run: "true" }],
    },
    { git: false },
  );

test("a webhook takes the proxy, with both passwords, unless NO_PROXY names its host", async () => {
  const [proxy, behind, direct] = await Promise.all([receiver(), receiver(), receiver()]);
  const env = { HTTP_PROXY: proxy.url.replace("//", "//me:p%40ss@"), NO_PROXY: new URL(direct.url).host };
  const { code, stderr } = await notifying(`${behind.url.replace("//", "//a:b@")}/hook`, direct.url).run([], { env });
  expect([code, stderr.includes("notify[")], stderr).toEqual([0, false]);
  expect(proxy.requests).toMatchObject([
    { path: `${behind.url}/hook`, headers: { authorization: basic("a:b"), "proxy-authorization": basic("me:p@ss") } },
  ]);
  expect([behind.requests.length, direct.requests.length]).toEqual([0, 1]);
});

test("https is tunnelled, and a proxy that never answers does not keep crew alive", async () => {
  const tunnels = [];
  const proxy = createServer().on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket
      .on("error", () => {})
      .resume()
      .on("end", () => socket.destroy());
  });
  await new Promise((listening) => proxy.listen(0, "127.0.0.1", listening));
  onTestFinished(() => proxy.close());
  const { host } = new URL((await receiver()).url);
  const env = { https_proxy: `127.0.0.1:${proxy.address().port}` };
  const { code, stderr } = await notifying(`https://${host}/hook`).run([], { env });
  expect([code, tunnels]).toEqual([0, [host]]);
  expect(stderr).toContain('did not get "finished"');
});

test("GitHub's API is called through the proxy", async () => {
  const [proxy, api] = await Promise.all([receiver((response) => response.writeHead(404).end()), receiver()]);
  const repo = flow({ inputs: { goal: { type: "string" } }, steps: [{ id: "a", run: "echo ${{ inputs.goal }}" }] });
  const env = { HTTP_PROXY: proxy.url, GITHUB_API_URL: api.url, GITHUB_REPOSITORY: "o/r", GH_TOKEN: "dummy-token" };
  expect((await repo.run(["--issue", "7"], { env })).stderr).toContain("has no issue 7");
  expect([proxy.requests[0].path, api.requests]).toEqual([`${api.url}/repos/o/r/issues/7`, []]);
});

test.each([
  ["example.test", "https://example.test", false],
  ["other, example.test", "https://api.Example.test", false],
  ["*.example.test", "https://api.example.test", false],
  ["example.test", "https://badexample.test", true],
  ["example.test:443", "https://example.test", false],
  ["example.test:8443", "https://example.test", true],
  ["::1", "https://[::1]:8", false],
  ["*", "https://example.test", false],
])("with NO_PROXY=%s, whether %s takes the proxy is %s", (NO_PROXY, url, taken) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: "p:1", NO_PROXY })).toBe(taken ? "http://p:1" : undefined);
});
