import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listeningSockets } from "../../../src/jobs/sandbox/facts.ts";
import { newFolder, removeFolder } from "../../support/sandbox.mjs";

test.runIf(process.platform === "linux")("sockets are found beyond the first page of the kernel's table", async () => {
  const folder = newFolder();
  onTestFinished(() => removeFolder(folder));
  const paths = Array.from({ length: 200 }, (_, index) => join(folder, `${index}.sock`));
  for (const path of paths) {
    const server = createServer().listen(path);
    onTestFinished(() => void server.close());
    await once(server, "listening");
  }
  expect(listeningSockets()).toEqual(expect.arrayContaining(paths));
});
