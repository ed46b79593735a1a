// What the key and the password protect, on a Redis of the test's own.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Queue } from "bullmq";
import { describe, expect, test } from "vitest";
import { PLACES } from "../../../src/integrations/workers/protocol.ts";
import { Envelopes } from "../../../src/secrets/envelope.ts";
import { isAlive, until } from "../../support/rig.ts";
import { HOLD } from "./rig.mjs";
import { rigFor, runFile, stepOf, succeeded, traffic, writer } from "./support.ts";

/** The BullMQ queue of the rig's workers and the tickets in it, as anyone with access to Redis finds them. */
async function ticketsIn(rig) {
  const connection = rig.client();
  const [key] = await connection.keys(`${PLACES.tickets}:*:id`);
  const queue = new Queue(key.split(":")[2], { connection, prefix: PLACES.tickets });
  return { queue, tickets: (await queue.getActive()).map(({ data }) => data) };
}

describe.concurrent("signatures", () => {
  test("neither side starts without a sound key", async (t) => {
    const rig = await rigFor(t, { steps: [writer("a")] });
    for (const [key, fault] of [
      [undefined, "is not set"],
      ["short", "is shorter than 16"],
    ]) {
      for (const args of [["run", "w.yaml"], ["worker"]]) {
        const { code, stderr } = await rig.crew([...args, "--queue", rig.url], { env: { CREW_QUEUE_KEY: key } });
        expect([code, stderr]).toEqual([2, expect.stringContaining(`CREW_QUEUE_KEY ${fault}`)]);
      }
    }
  });

  test("a forged, altered or replayed job starts nothing, even on a new worker", async (t) => {
    const rig = await rigFor(t, { steps: [writer("a"), writer("b", { dependsOn: ["a"] })] });
    const messages = await traffic(rig);
    await rig.worker("one");
    const run = rig.run();
    await rig.started(1);
    const { queue, tickets } = await ticketsIn(rig);
    const [ticket] = tickets;
    const { run: id } = await rig.status();
    const idle = await rig.worker("idle");
    const count = (text) => idle.seen.stdout.split(text).length - 1;

    const altered = ticket.slice(0, 50) + (ticket[50] === "A" ? "B" : "A") + ticket.slice(51);
    const guess = { run: id, job: 1, offer: "any" };
    for (const data of [guess, altered, new Envelopes("not-the-right-key").wrap(queue.name, guess)])
      await queue.add("ticket", data);
    await until(() => count("not signed with this worker's key") === 3);
    await queue.add("ticket", ticket);
    await until(() => count("not on offer") === 1);

    rig.release();
    await succeeded(run);
    // With the run gone, its recorded answers are played in its place.
    const client = rig.client();
    const answers = messages.filter(({ channel }) => channel.startsWith(PLACES.answers("")));
    const heard = messages.length;
    await idle.kill("SIGTERM");
    await queue.add("ticket", ticket);
    await until(() => messages.slice(heard).some(({ body }) => body.kind === "claim"));
    for (const { channel, text } of answers) await client.publish(channel, text);
    await until(async () => (await queue.getActiveCount()) === 0);
    expect(rig.starts().map(({ step }) => step)).toEqual(["a", "b"]);
  });

  test("forged and replayed results, logs and cancels change nothing", async (t) => {
    const rig = await rigFor(t, {
      steps: [
        { id: "a", run: HOLD },
        { id: "b", run: HOLD, dependsOn: ["a"] },
      ],
    });
    const messages = await traffic(rig);
    await rig.worker("one");
    const cancelled = rig.run();
    await rig.started(1);
    await rig.crew(["cancel"]);
    await cancelled.done;
    const run = rig.start(["resume", "--json"]);
    rig.release("a");
    const [, , { pid }] = await rig.started(3);
    const { body: real, channel } = await until(() =>
      messages.find(({ body }) => body.job === 3 && body.chunks?.length),
    );
    expect(messages.some(({ body }) => body.cancel)).toBe(true);

    const result = {
      result: { kind: "attempt", tasks: [{ step: "b", outcome: "done", result: { output: "forged" } }] },
      refs: {},
    };
    const chunks = [{ file: "queue/jobs/3.result", offset: 0, data: btoa(JSON.stringify(result)) }];
    const forged = { ...real, serial: 1000, chunks, last: true };
    const client = rig.client();
    for (const earlier of [...messages]) await client.publish(earlier.channel, earlier.text);
    await client.publish(channel, JSON.stringify(forged));
    await client.publish(channel, new Envelopes("not-the-right-key").wrap(channel, forged));
    await client.set(PLACES.revoked(real.claim), "true");
    const heard = messages.length;
    await until(() =>
      messages.slice(heard).some(({ body }) => body?.claim === real.claim && body.serial > real.serial + 1),
    );

    expect(isAlive(pid)).toBe(true);
    rig.release();
    const view = await succeeded(run);
    expect(stepOf(view, "b")).toMatchObject({ output: "working on one", attempts: 1 });
    for (const job of [2, 3]) expect(runFile(rig, view, `logs/${job}.log`)).toBe("working on one\n");
  });
});

describe.concurrent("secrets", () => {
  test("each side uses its own value, which is in no message, and no step sees the queue's key", async (t) => {
    const run = 'echo "$GIVEN" > seen; echo "$GIVEN"; env | grep CREW_QUEUE || echo no key';
    const steps = [{ id: "a", run, env: { GIVEN: "${{ env.DEPLOY }}" }, writes: ["seen"] }];
    const rig = await rigFor(t, { secrets: ["DEPLOY"], steps });
    const messages = await traffic(rig);
    const env = { DEPLOY: "value-of-the-run" };
    const lacking = await rig.worker("lacking");
    expect((await rig.run([], { env }).done).stderr).toContain("on worker lacking, it needs the secret DEPLOY");
    await lacking.kill("SIGTERM");

    await rig.worker("one", { env: { DEPLOY: "value-of-the-worker", CREW_QUEUE_URL: rig.url } });
    const view = await succeeded(rig.crew(["retry", "--json"], { env }));
    expect(rig.git("show", `${view.branch}:seen`)).toBe("value-of-the-worker");
    expect(stepOf(view, "a").output).toBe("***\nno key");
    const carried = messages.flatMap(({ body }) => [body, ...(body.chunks ?? [])]).map(({ data = "" }) => atob(data));
    expect(carried.join()).toContain("secret:DEPLOY");
    expect(carried.join() + JSON.stringify(messages)).not.toContain("value-of-the");
  });

  test("a secret input and a worker's own secret pass between steps whole, and are in no message or file", async (t) => {
    const [input, own] = [`it's "$the" input-4711`, `it's "$the" worker-4711`];
    const steps = [
      { id: "get", run: 'echo "$OWN_TOKEN" ${{ inputs.api_token }}' },
      { id: "wait", dependsOn: "get", ask: "Go on?" },
      {
        id: "use",
        dependsOn: ["get", "wait"],
        run: '{ echo ${{ steps.get.output }}; cat ${{ steps.get.file }}; echo; echo "$GIVEN"; } > seen',
        env: { GIVEN: "${{ steps.get.output }}" },
        writes: ["seen"],
      },
    ];
    const rig = await rigFor(t, { inputs: { api_token: {} }, steps });
    const messages = await traffic(rig);
    const worker = await rig.worker("one", { env: { OWN_TOKEN: own } });
    const first = await rig.run(["-i", `api_token=${input}`]).done;
    const view = await succeeded(rig.crew(["answer", "wait", "yes", "--json"]));
    expect(rig.git("show", `${view.branch}:seen`).split("\n")).toEqual(Array(3).fill(`${own} ${input}`));

    const carried = messages.flatMap(({ body }) => [body, ...(body.chunks ?? [])]).map(({ data = "" }) => atob(data));
    const stored = readdirSync(join(rig.dir, ".git/crew"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
    expect(JSON.stringify([carried, messages, stored, first, view, worker.seen])).not.toMatch(/(input|worker)-4711/);
  });

  test("rediss:// and a password work, and the password is neither printed nor stored", async (t) => {
    const password = "pa55/w@rd-xyzzy";
    const rig = await rigFor(t, { approval: "plan", steps: [writer("a")] }, {}, { password, tls: true });
    const worker = await rig.worker("one");
    rig.release();
    const ends = [await rig.run().done, await rig.crew(["approve-plan"])];
    ends.push(await rig.crew(["resume", "--queue", rig.url.replace("pa55", "wrong")]));
    ends.push(await rig.crew(["resume", "--queue", `redis://:${password}@127.0.0.1`]));
    ends.push(await rig.crew(["resume", "--queue", rig.url], { env: { NODE_EXTRA_CA_CERTS: undefined } }));
    ends.push(await rig.crew(["resume", "--queue", rig.url, "--detach"]));
    expect(ends.map(({ code }) => code)).toEqual([3, 2, 2, 2, 2, 0]);
    const faults = ["wants a password", "wants another password", "URL is not valid", "self-signed certificate"];
    for (const [index, fault] of faults.entries()) expect(ends[index + 1].stderr).toContain(fault);
    await until(async () => (await rig.status()).status === "succeeded");

    const stored = readdirSync(join(rig.dir, ".git/crew"), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.parentPath.includes("lock"))
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
    const printed = [...ends, worker.seen].map(({ stdout, stderr }) => stdout + stderr);
    expect(JSON.stringify([printed, stored])).not.toContain("xyzzy");
  });

  test("uncommitted work is never pushed", async (t) => {
    const rig = await rigFor(t, { steps: [writer("a")] }, { notes: "public" });
    await rig.worker("one");
    rig.write({ notes: "private" });
    expect((await rig.run().done).stderr).toContain("you have uncommitted changes");
    expect((await rig.run(["--include-dirty"]).done).stderr).toContain("would push your uncommitted");
    expect(rig.remoteRefs()).toEqual(["refs/heads/main"]);
  });
});
