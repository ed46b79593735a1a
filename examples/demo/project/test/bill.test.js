import assert from "node:assert/strict";
import { test } from "node:test";
import { bill } from "../src/bill.js";

test("the total is the sum of the items", () => {
  const items = [{ name: "Soup", cents: 450 }, { name: "Tea", cents: 275 }];
  assert.match(bill(items), /^Total +7\.25$/m);
});
