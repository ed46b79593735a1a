import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Transcript } from "../../src/jobs/agents/transcript.ts";
import { isCredential, withoutCredentials } from "../../src/secrets/credentials.ts";
import { jsonEscaped } from "../../src/secrets/forms.ts";
import { refuse, unseal } from "../../src/secrets/placeholders.ts";
import { sealRecord } from "../../src/secrets/records.ts";
import { findSecrets } from "../../src/secrets/secrets.ts";
import { writeAtomically } from "../../src/system/process/files.ts";
import { openLog } from "../../src/system/process/log.ts";
import { flow, reader } from "../support/flow.ts";
import { seeded } from "../support/fuzz.ts";
import { scratchFolders } from "../system/process/support.ts";

const folder = scratchFolders();
const TOKEN = 'tök"en/with spaces+9';
const env = {
  DEPLOY_TOKEN: TOKEN,
  SIGNING_KEY: "-----BEGIN KEY-----\nfirst-line-of-it\nsecond-line-of-it\n-----END KEY-----",
  DATABASE_URL: "postgres://app:p%40ss-w0rd@db/app",
  DEV_URL: "postgres://postgres:postgres@db/app",
  SSH_AUTH_SOCK: "/run/agent.sock",
  NEEDS_AUTH: "true",
  PIN: "4711",
};
const secrets = findSecrets(env, ["PIN"]);
const base64 = (text) => Buffer.from(text).toString("base64");

test("tells credentials by name", () => {
  const yes =
    "GITHUB_TOKEN AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD OPENAI_API_KEY STRIPE_KEY SLACK_WEBHOOK_URL SSH_AUTH_SOCK GOOGLE_APPLICATION_CREDENTIALS npm_config__authToken DOCKER_AUTH_CONFIG GH_PAT";
  const no =
    "GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM MAX_TOKENS PWD OLDPWD KEYBOARD PATH GIT_CONFIG_KEY_0 XAUTHORITY CACHE_KEY TOKEN_LIMIT";
  expect(`${yes} ${no}`.split(" ").filter(isCredential)).toEqual(yes.split(" "));
});

test("withholds credentials, and renumbers git's settings", () => {
  const kept = { HOME: "/h", REMOTE: "ssh://git@host/x", HTTPS_PROXY: "http://me:pw@proxy:8080" };
  const git = {
    GIT_CONFIG_COUNT: "2",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: "Authorization: basic c2VjcmV0",
    GIT_CONFIG_KEY_1: "safe.directory",
    GIT_CONFIG_VALUE_1: "*",
  };
  expect(withoutCredentials({ ...env, ...kept, ...git }, ["PIN"])).toEqual({
    ...kept,
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "safe.directory",
    GIT_CONFIG_VALUE_0: "*",
  });
});

test("masks values, their parts and their encodings", () => {
  const forms = [TOKEN, JSON.stringify(TOKEN).slice(1, -1), encodeURIComponent(TOKEN), base64(TOKEN)];
  for (const form of [...forms, env.SIGNING_KEY, "second-line-of-it", "p@ss-w0rd", "4711"]) {
    expect(secrets.mask(`<${form}>`)).toBe("<***>");
  }
  for (const user of ["a:", "ab:", "abc:"])
    expect(secrets.mask(base64(`${user}${TOKEN}\n`))).toMatch(/^.{1,6}\*{3}.{1,5}$/);
  expect(secrets.mask(env.DATABASE_URL)).toBe("postgres://app:***@db/app");
  expect(secrets.mask(env.DEV_URL)).toBe("postgres://postgres***db/app");
  expect(findSecrets({ A: "abcd", B: "cdef" }, ["A", "B"]).mask("abcdef abcd")).toBe("*** ***");
  expect(secrets.foundIn(`x${TOKEN}`)).toBe("DEPLOY_TOKEN");
  const ordinary = "true postgres /run/agent.sock -----BEGIN KEY-----";
  expect([secrets.mask(ordinary), secrets.foundIn(ordinary)]).toEqual([ordinary, undefined]);
});

test("a stream gives what mask gives, however it is cut", () => {
  const text = (minLength, maxLength) => fc.string({ unit: fc.constantFrom(..."abé\n"), minLength, maxLength });
  fc.assert(
    fc.property(text(1, 12), text(1, 4), fc.array(fc.nat(2)), text(0, 9), fc.nat(6), (A, B, picks, other, cut) => {
      const found = findSecrets({ A, B }, ["A", "B"]);
      const whole = picks.map((pick) => [A, B, other][pick]).join("");
      const bytes = Buffer.from(whole);
      const chunks = [];
      const stream = found.stream((chunk) => chunks.push(chunk));
      for (let at = 0; at < bytes.length; at += cut + 1) stream.write(bytes.subarray(at, at + cut + 1));
      stream.end();
      expect(String(Buffer.concat(chunks))).toBe(found.mask(whole));
      expect(found.mask(whole)).not.toContain(A);
    }),
    seeded(1, 500),
  );
});

test("what is left of a secret where crew shortens an agent's words is masked, in its activity and its log", () => {
  const shown = [];
  const log = secrets.stream((chunk) => shown.push(String(chunk)));
  const transcript = new Transcript({ log: log.write, activity: (text) => shown.push(secrets.mask(text)) });
  transcript.said(`${"x".repeat(110)}${TOKEN}`);
  transcript.toolAnswered(`${"x".repeat(3990)}${TOKEN}`);
  expect(shown.join("").replace(/x+/g, "x")).toBe("x***\nx***…  x***…\n");
});

test("a stream that seals gives such a piece back as it was, whatever its letters", () => {
  const values = { A_TOKEN: "pässwörter-über-alles" };
  for (let length = 6; length < values.A_TOKEN.length; length++) {
    const text = `é ${values.A_TOKEN.slice(0, length)}… ${values.A_TOKEN}…`;
    const chunks = [];
    const stream = findSecrets(values, []).sealing((chunk) => chunks.push(chunk));
    stream.write(text);
    stream.end();
    const sealed = String(Buffer.concat(chunks));
    expect([sealed.includes("pässwö"), unseal(sealed, values)]).toEqual([false, text]);
  }
});

test("a stream passes any bytes on at once, bar the possible start of a secret", () => {
  const chunks = [];
  secrets.stream((chunk) => chunks.push(chunk)).write(Buffer.from("\xff\x00 47", "latin1"));
  expect(Buffer.concat(chunks).toString("latin1")).toBe("\xff\x00 ");
});

test("sealed JSON is valid, holds no secret, and unseals to what it was", () => {
  const parts = [
    TOKEN,
    base64(TOKEN),
    env.SIGNING_KEY,
    "4711",
    "«secret:",
    "«secret:PIN»",
    "47\u001b[1m11",
    `${TOKEN.slice(0, 7)}…`,
    ...'«»n\\\n"\u0001:',
  ];
  const text = fc.string({ unit: fc.constantFrom(...parts) });
  fc.assert(
    fc.property(text, fc.constantFrom("n", "«", "secret", ":", "0", '"', "\\"), (value, ODD) => {
      const found = findSecrets({ ...env, ODD }, ["PIN", "ODD"]);
      const record = { value: { [`${TOKEN}${value}`]: [value, null, 10] } };
      const json = JSON.stringify(record);
      const sealed = sealRecord(record, found);
      expect(JSON.stringify(JSON.parse(sealed))).not.toMatch(/spaces|line-of-it|4711/);
      expect(unseal(sealed, found.values, refuse, jsonEscaped)).toBe(json);
      const chunks = [];
      const stream = found.sealing((chunk) => chunks.push(chunk));
      for (const byte of Buffer.from(value)) stream.write(Buffer.of(byte));
      stream.end();
      expect(unseal(String(Buffer.concat(chunks)), found.values)).toBe(value);
    }),
    seeded(1, 300),
  );
});

test("unseal takes the present value, and names a missing variable", () => {
  const sealed = secrets.seal(`Bearer ${TOKEN}`);
  expect(unseal(sealed, { DEPLOY_TOKEN: 'new"' })).toBe('Bearer new"');
  expect(() => unseal(sealed, {})).toThrow("DEPLOY_TOKEN");
});

test("a word is a secret only in a declared variable", () => {
  const words = {
    POSTGRES_PASSWORD: "postgres",
    ADMIN_PASSWORD: "Changeme",
    DB_PASSWORD: "hunter2",
    A_KEY: "xKqPzRtw",
  };
  const text = Object.values(words).join(" ");
  expect(findSecrets(words, []).mask(text)).toBe("postgres Changeme *** ***");
  expect(findSecrets(words, ["POSTGRES_PASSWORD"]).mask(text)).toBe("*** Changeme *** ***");
});

test("a log is masked, and exists only once it has a byte", () => {
  const file = join(folder(), "logs", "a.log");
  openLog(file, secrets).close();
  expect(existsSync(join(file, ".."))).toBe(false);
  const log = openLog(file, secrets);
  for (const chunk of ["é".repeat(5000), "47", "11 47"]) log.write(chunk);
  log.close();
  expect(readFileSync(file, "utf8")).toBe(`${"é".repeat(5000)}*** 47`);
  expect(log.tail()).toBe(`${"é".repeat(2045)}*** 47`);
});

test("a log that cannot be written keeps its tail, and later says what it lost", () => {
  const obstacle = join(folder(), "logs");
  writeFileSync(obstacle, "");
  const log = openLog(join(obstacle, "a.log"), secrets);
  log.write("one\n");
  rmSync(obstacle);
  log.write("two\n");
  log.close();
  expect(log.tail()).toBe("one\ntwo\n");
  expect(readFileSync(join(obstacle, "a.log"), "utf8")).toMatch(/4 bytes could not be written.*\ntwo\n$/);
});

test("files are replaced whole", () => {
  const dir = folder();
  for (const text of ["old", "\ufeffé\r\nb"]) writeAtomically(join(dir, "a"), text);
  expect([readFileSync(join(dir, "a"), "utf8"), readdirSync(dir)]).toEqual(["\ufeffé\r\nb", ["a"]]);
});

test("secrets reach commands, not gates or agents, and are stored nowhere", async () => {
  const token = "tok-3f9a7c1e5b";
  const steps = [
    { id: "print", run: 'printf %s "${DEPLOY_TOKEN%5b}"; sleep 0.05; echo 5b; echo "$PLAIN" >&2', gates: "blind" },
    { id: "passed", run: `test \${{ inputs.key }} = "$DEPLOY_TOKEN"`, approval: true },
    reader("agent"),
  ];
  const script = { agent: { run: 'test -z "$DEPLOY_TOKEN$PLAIN"', text: `I saw ${token}` } };
  const repo = flow(
    { secrets: "PLAIN", inputs: { key: { type: "string" } }, gates: { blind: 'test -z "$DEPLOY_TOKEN$PLAIN"' }, steps },
    { script },
  );
  const env = { DEPLOY_TOKEN: token, PLAIN: "plain-value" };
  expect((await repo.run(["-i", `key=${token}`], { env })).code).toBe(3);
  const result = await repo.crew(["approve-plan"], { env });
  expect([result.code, result.steps.print.output]).toEqual([0, "***"]);
  const found = spawnSync("grep", ["-rlE", `${token}|plain-value`, `${repo.dir}/.git`, repo.env.CREW_HOME], {
    encoding: "utf8",
  });
  expect([found.status, found.stdout]).toEqual([1, ""]);
  expect(JSON.stringify(result)).not.toContain(token);
});
