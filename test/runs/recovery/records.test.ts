import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeRecords, encodeRecord, JournalDamage } from "../../../src/runs/journal/records.ts";
import { seeded } from "../../support/fuzz.ts";

const journals = fc.array(fc.string({ unit: "grapheme" }), { minLength: 2, maxLength: 8 }).map((messages) => {
  const events = messages.map((message, at) => ({ type: "notice", message, at }));
  return {
    events,
    bytes: Buffer.from(events.map((event, index) => encodeRecord(JSON.stringify(event), index + 1)).join("")),
  };
});

test("a journal cut at any byte gives exactly its whole records", () => {
  const property = fc.property(journals, fc.nat(), ({ events, bytes }, at) => {
    const cut = bytes.subarray(0, at % (bytes.length + 1));
    const whole = cut.filter((byte) => byte === 10).length;
    expect(decodeRecords(cut)).toEqual({ events: events.slice(0, whole), length: cut.lastIndexOf(10) + 1 });
  });
  fc.assert(property, seeded(4, 300));
});

test("a changed byte before the last record is always noticed", () => {
  const property = fc.property(journals, fc.nat(), fc.integer({ min: 1, max: 127 }), ({ bytes }, at, flip) => {
    const damaged = Buffer.from(bytes);
    damaged[at % (bytes.lastIndexOf(10, -2) + 1)] ^= flip;
    expect(() => decodeRecords(damaged)).toThrow(JournalDamage);
  });
  fc.assert(property, seeded(5, 500));
});
