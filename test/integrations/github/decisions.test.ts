import { expect, test } from "vitest";
import { apiUrl, repositoryOf } from "../../../src/integrations/github/address.ts";
import { assess, resultOf } from "../../../src/integrations/github/readiness.ts";

test.each([
  "https://github.com/acme/my.widgets",
  "https://user:p@ss@github.com/acme/my.widgets.git/",
  "git@github.com:acme/my.widgets.git",
  "ssh://git@ssh.github.com:443/acme/my.widgets.git",
  "git@github.com-work:acme/my.widgets",
  "work:/acme/my.widgets",
])("%s names its repository", (url) => {
  expect(repositoryOf({ GITHUB_REPOSITORY: "other/name" }, url)).toBe("acme/my.widgets");
});

test("a remote that is not on github.com needs GITHUB_API_URL or GITHUB_REPOSITORY", () => {
  const url = "git@git.example.com:acme/widgets.git";
  expect(() => repositoryOf({}, url)).toThrow("not on github.com");
  expect(repositoryOf({ GITHUB_API_URL: "https://git.example.com/api/v3" }, url)).toBe("acme/widgets");
  expect(repositoryOf({ GITHUB_REPOSITORY: "a/b" }, "/srv/widgets.git")).toBe("a/b");
  expect(() => repositoryOf({ GITHUB_REPOSITORY: "a/.." }, "file:///srv/widgets.git")).toThrow("cannot tell");
  expect(() => apiUrl({ GITHUB_API_URL: "git.example.com" })).toThrow("GITHUB_API_URL");
});

test.each([
  ["ready", ["success", "skipped", "neutral"], {}],
  ["ready", ["success"], { mergeState: "draft" }],
  ["unverified", [], {}],
  ["unverified", ["skipped", "neutral"], {}],
  ...["cancelled", "stale", "action_required", "a-new-word"].map((state) => ["unverified", ["success", state], {}]),
  ["waiting", ["success", "queued"], {}],
  ["waiting", ["success"], { mergeable: null }],
  ...["blocked", "behind", "unstable", "unknown"].map((mergeState) => ["waiting", ["success"], { mergeState }]),
  ["not-ready", ["success", "timed_out", "queued"], {}],
  ["not-ready", [], { mergeable: false }],
  ["closed", ["success"], { state: "closed" }],
])("%s: checks %j and %j", (status, states, more) => {
  const checks = states.map((state) => ({ name: "check", state, result: resultOf(state) }));
  const standing = { state: "open", base: "main", mergeable: true, mergeState: "clean", checks, reviews: [], ...more };
  expect(assess(standing).status).toBe(status);
});
