import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    root: import.meta.dirname,
    include: ["*.test.ts"],
    testTimeout: 180_000,
    hookTimeout: 60_000,
    // The CLIs start slowly and use both of a small machine's cores.
    maxWorkers: 2,
  },
});
