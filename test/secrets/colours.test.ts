import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findSecrets } from "../../src/secrets/secrets.ts";
import { seeded } from "../support/fuzz.ts";
import { project } from "../support/project.ts";

const TOKEN = "sk-9f8e7d6c5b4a";

test("a secret of which grep colours a part is masked", async () => {
  const run = 'echo "key $API_TOKEN" | grep --color=always sk-; exit 1';
  const p = project({ "w.yaml": { name: "w", steps: [{ id: "a", run }] } });
  await p.crew(["run", "w.yaml"], { env: { API_TOKEN: TOKEN } });
  expect((await p.crew(["logs"])).stdout).toContain("key ***\n");
});

test("colour codes hide no secret and all else passes unchanged, wherever the writes end", () => {
  const { mask, stream } = findSecrets({ API_TOKEN: TOKEN }, []);
  const codes = fc.array(fc.constantFrom("", "", "\u001b[m", "\u001b[01;31m\u001b[K"), {
    minLength: 64,
    maxLength: 64,
  });
  const streamed = (text, size) => {
    const chunks = [];
    const masking = stream((chunk) => chunks.push(chunk));
    for (let at = 0; at < text.length; at += size) masking.write(text.slice(at, at + size));
    masking.end();
    return Buffer.concat(chunks).toString();
  };
  const property = fc.property(codes, fc.integer({ min: 1, max: 40 }), (between, size) => {
    const coloured = (text) => [...text].map((letter, at) => letter + between[at]).join("");
    const [leaky, honest] = [coloured(`a ${TOKEN} sk-9 ${TOKEN}`), `${coloured("sk-9f8e sk-")}\u001b[3`];
    expect(stripVTControlCharacters(mask(leaky))).toBe("a *** sk-9 ***");
    expect([streamed(leaky, size), streamed(honest, size)]).toEqual([mask(leaky), honest]);
  });
  fc.assert(property, seeded(1, 100));
});
