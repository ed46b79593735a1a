// Checksums show accidents only: whoever alters an export can make them right again.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkedRecord } from "../../src/delivery/import-check.ts";
import { endingOf } from "../../src/frontends/cli/text/ending.ts";
import { decodeRecords, encodeRecord } from "../../src/runs/journal/records.ts";
import { listRuns } from "../../src/service/list.ts";
import { runPage } from "../../src/views/dashboard/run-page.ts";
import { mutate, mutation, seeded } from "../support/fuzz.ts";
import { project, ROOT } from "../support/project.ts";

const plain = (_, text) => text;

test.each(["finished", "unfinished"])(
  "a run that is %s, with any value in any field, is refused or can be shown",
  async (name) => {
    const stored = (file) => readFileSync(join(ROOT, "test/fixtures/runs/format-1", name, "run", file));
    const honest = { manifest: JSON.parse(stored("run.json")), events: decodeRecords(stored("journal.jsonl")).events };
    const { id } = honest.manifest;
    const { dir: store, write } = project({}, { git: false });
    let accepted = 0;
    const property = fc.asyncProperty(mutation, async (change) => {
      const { manifest = null, events } = mutate(honest, [change]);
      const records = [events].flat().map((event, index) => encodeRecord(JSON.stringify(event ?? null), index + 1));
      write({ [`runs/${id}/run.json`]: JSON.stringify(manifest), [`runs/${id}/journal.jsonl`]: records.join("") });
      const run = await checkedRecord(store, { run: id, git: {}, files: [] }).catch(() => undefined);
      if (!run) return;
      accepted++;
      const view = run.view();
      runPage(run.state, view);
      expect(endingOf(view, () => run, plain)).toContain(id);
      expect(listRuns({ store })[0].error).toBeUndefined();
    });
    await fc.assert(property, seeded(1, 40));
    expect(accepted).toBeGreaterThan(0);
  },
);
