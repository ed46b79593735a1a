import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    root: import.meta.dirname,
    include: ["*.test.ts"],
    testTimeout: 180_000,
    hookTimeout: 60_000,
    // Most of the time goes on waiting for a silent worker to be missed.
    maxWorkers: 2,
    maxConcurrency: 3,
  },
});
