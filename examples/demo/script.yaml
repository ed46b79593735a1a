# yaml-language-server: $schema=../../schemas/script.schema.json
# What the agents of `crew demo` do. The delays stand in for a model's time, so that there is something to watch.
steps:
  plan:
    delay: 300ms
    summary: Two small functions can be built side by side. The bill then uses both.
    output:
      tasks:
        - id: tip
          role: builder
          prompt: Add tip(cents, percent), rounded to the nearest cent, with a test.
          writes: [src/tip.js, test/tip.test.js]
        - id: split
          role: builder
          prompt: Add split(cents, guests), which gives each guest's share, with a test. No cent may be lost.
          writes: [src/split.js, test/split.test.js]
        - id: bill
          role: builder
          prompt: Give bill() the options tipPercent and guests, with a test, and show them in the README.
          writes: [src/bill.js, test/bill.test.js, README.md]
          dependsOn: [tip, split]

  plan/tip:
    delay: 500ms
    summary: Added tip(cents, percent) in src/tip.js.
    write:
      src/tip.js: |
        export function tip(cents, percent) {
          return Math.round((cents * percent) / 100);
        }
      test/tip.test.js: |
        import assert from "node:assert/strict";
        import { test } from "node:test";
        import { tip } from "../src/tip.js";

        test("a tip is rounded to the nearest cent", () => {
          assert.equal(tip(725, 15), 109);
        });

  plan/split:
    # The first attempt loses a cent and says that it is done. The test gate knows better.
    - delay: 400ms
      summary: Added split(cents, guests) in src/split.js.
      write:
        src/split.js: |
          export function split(cents, guests) {
            return Array(guests).fill(Math.floor(cents / guests));
          }
        test/split.test.js: |
          import assert from "node:assert/strict";
          import { test } from "node:test";
          import { split } from "../src/split.js";

          test("the shares add up to the whole", () => {
            assert.deepEqual(split(1000, 3), [334, 333, 333]);
          });
    - delay: 400ms
      summary: Added split(cents, guests) in src/split.js. The first guests pay the odd cents.
      write:
        src/split.js: |
          export function split(cents, guests) {
            const share = Math.floor(cents / guests);
            return Array.from({ length: guests }, (_, guest) => share + (guest < cents % guests ? 1 : 0));
          }

  plan/bill:
    delay: 400ms
    summary: bill() takes tipPercent and guests.
    write:
      src/bill.js: |
        import { split } from "./split.js";
        import { tip } from "./tip.js";

        const row = (label, cents) => `${label.padEnd(12)}${(cents / 100).toFixed(2).padStart(8)}`;

        export function bill(items, { tipPercent = 0, guests = 1 } = {}) {
          const food = items.reduce((sum, { cents }) => sum + cents, 0);
          const extra = tip(food, tipPercent);
          return [
            ...items.map(({ name, cents }) => row(name, cents)),
            ...(extra > 0 ? [row("Tip", extra)] : []),
            row("Total", food + extra),
            ...(guests > 1 ? split(food + extra, guests).map((cents, guest) => row(`Guest ${guest + 1}`, cents)) : []),
          ].join("\n");
        }
    append:
      test/bill.test.js: |

        test("guests share the total with its tip", () => {
          const text = bill([{ name: "Pie", cents: 910 }], { tipPercent: 10, guests: 2 });
          assert.match(text, /Total +10\.01\nGuest 1 +5\.01\nGuest 2 +5\.00$/);
        });
      README.md: |

        To add a tip and split the total:

            bill(items, { tipPercent: 15, guests: 3 })

  review:
    delay: 300ms
    output: { pass: true, findings: "Tips and shares are on the bill, tested and documented." }
