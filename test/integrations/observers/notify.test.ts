import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow } from "../../support/flow.ts";
import { project } from "../../support/project.ts";
import { receiver } from "../../support/receiver.ts";

const NO_GIT = { workspace: { isolation: "none" } };
const eventsOf = (bodies) => bodies.map(({ event, step }) => (step ? `${event} ${step}` : event));

test("each happening is told once, however often the run is resumed", async () => {
  const { url, bodies } = await receiver();
  const f = flow(
    {
      ...NO_GIT,
      notify: [{ url: `${url}/all` }, { url: `${url}/end`, on: "finished" }],
      steps: [
        { id: "name", ask: "Which name?" },
        { id: "ship", dependsOn: "name", approval: true, run: "test -f $OUT/ready" },
      ],
    },
    { git: false },
  );
  expect((await f.run()).code).toBe(3);
  expect((await f.crew(["resume"])).code).toBe(3);
  expect((await f.crew(["answer", "name", "x"])).code).toBe(3);
  expect((await f.crew(["approve-plan"])).code).toBe(1);
  const { doc } = await f.crew(["resume"]);
  expect(eventsOf(bodies("/all"))).toEqual(["question name", "approval", "deadletter ship", "finished"]);
  expect(bodies("/all")[0]).toMatchObject({ text: "Which name?", next: [`crew answer ${doc.run} name "…"`] });
  expect(bodies("/end")).toMatchObject([{ run: doc.run, workflow: "test", status: "failed" }]);

  f.write({ "../home/ready": "" });
  expect((await f.crew(["retry"])).code).toBe(0);
  expect(bodies("/end").map(({ status }) => status)).toEqual(["failed", "succeeded"]);
  expect(new Set(bodies("/all").map(({ id }) => id)).size).toBe(5);
});

test.each([
  ["cancel", ["cancel"], "was cancelled"],
  ["reject", ["approve-plan", "--reject"], "was rejected"],
])("%s finishes a run that nobody drives", async (_, command, words) => {
  const { url, bodies } = await receiver();
  const steps = [{ id: "a", approval: true, run: "true" }];
  const f = flow({ ...NO_GIT, notify: [{ url, on: "finished" }], steps }, { git: false });
  await f.run();
  expect(bodies("/")).toEqual([]);
  await f.crew(command);
  await f.crew(["cancel"]);
  expect(bodies("/")).toMatchObject([{ event: "finished", status: "cancelled", title: `test: the run ${words}` }]);
});

test("Slack gets an agent's words as plain text, and the URL stays a secret whatever its variable is called", async () => {
  const { url, bodies } = await receiver();
  const env = { TEAM_CHAT: `${url}/services/s3cr3t-path`, MY_TOKEN: "tok-1234567890" };
  const ask = `<!channel> @here <https://example.com|docs> tok-1234567890 ${"&".repeat(4000)}`;
  const f = flow(
    {
      notify: [{ url: "${{ env.TEAM_CHAT }}", format: "slack" }],
      steps: [
        { id: "leak", run: "echo $TEAM_CHAT" },
        { id: "a", role: "reader", prompt: "Go." },
      ],
    },
    { script: { a: { ask } } },
  );
  const { doc, stderr } = await f.run([], { env });
  const [message] = bodies("/services/s3cr3t-path");
  const texts = message.blocks.flatMap((block) => block.elements ?? block.text);
  expect(texts.map(({ type }) => type)).toEqual(Array(4).fill("plain_text"));
  expect(texts[1].text).toMatch(/^&lt;!channel&gt; .* (&amp;)+…$/);
  expect(texts[1].text.length).toBeLessThanOrEqual(3000);
  expect(JSON.stringify(message)).not.toMatch(/<|@here|tok-123/);
  const stored = ["run.json", "journal.jsonl"].map((name) =>
    readFileSync(join(f.dir, ".git/crew/runs", doc.run, name)),
  );
  expect([JSON.stringify(doc), stderr, ...stored].join()).not.toContain("s3cr3t-path");
});

test("a budget is told of when it runs low and when it stops the run", async () => {
  const { url, bodies } = await receiver();
  const steps = [
    { id: "a", role: "reader", prompt: "Go." },
    { id: "b", role: "reader", prompt: "Go.", dependsOn: "a" },
  ];
  const f = flow(
    { ...NO_GIT, budget: { usd: 1 }, notify: [{ url }], steps },
    { script: { "*": { usage: { usd: 2 } } } },
  );
  await f.run();
  await f.crew(["resume"]);
  expect(bodies("/").map(({ event, details }) => `${event} ${details.level}`)).toEqual([
    "budget warning",
    "budget reached",
  ]);
});

test("a usage limit that stops the run is told of, and Slack hears of only the first deadletters", async () => {
  const { url, bodies } = await receiver();
  const steps = [
    { id: "each", forEach: [...Array(12).keys()], run: "false" },
    { id: "a", role: "reader", prompt: "Go." },
  ];
  const notify = [{ url: `${url}/json` }, { url: `${url}/slack`, format: "slack", on: "deadletter" }];
  await flow({ ...NO_GIT, notify, steps }, { script: { a: { fail: { kind: "quota", message: "Out." } } } }).run();
  expect(bodies("/json")).toHaveLength(13);
  expect(bodies("/json").at(-1)).toMatchObject({ event: "budget", text: "Out.", details: { level: "quota" } });
  expect(bodies("/slack")).toHaveLength(10);
});

test("a busy endpoint is tried again; one that refuses, hangs or is not set costs a warning and nothing else", async () => {
  const busy = await receiver((response, count) => response.writeHead([0, 429, 503, 200][count]).end());
  const gone = await receiver((response) => response.writeHead(404).end("no_service"));
  const silent = await receiver(() => {});
  const notify = [busy.url, `${gone.url}/private`, silent.url, "${{ env.UNSET }}"].map((url) => ({ url }));
  const { code, stderr } = await flow({ ...NO_GIT, notify, steps: [{ id: "a", run: "true" }] }, { git: false }).run();
  expect(code).toBe(0);
  expect(busy.requests.map(({ text }) => text)).toEqual(Array(3).fill(busy.requests[0].text));
  expect(gone.requests).toHaveLength(1);
  expect(stderr.match(/notify\[.*/g)).toEqual([
    'notify[1] did not get "finished": HTTP 404',
    'notify[2] did not get "finished": no answer',
    'notify[3] did not get "finished": its url is empty; is the variable set?',
  ]);
});

test("crew test sends nothing anywhere", async () => {
  const { url, requests } = await receiver();
  const { crew } = project({
    "workflows/w.yaml": { notify: [{ url }], steps: [{ id: "a", run: "true" }] },
    "workflows/w.test.yaml": { workflow: "w.yaml", cases: [{ name: "passes", expect: { status: "succeeded" } }] },
  });
  const { code, stdout, stderr } = await crew(["test"], { env: { OTEL_EXPORTER_OTLP_ENDPOINT: url } });
  expect(code, stdout + stderr).toBe(0);
  expect(requests).toEqual([]);
});
