import { expect, test } from "vitest";
import { fileKind } from "../../../src/workflow/graph/file-kinds.ts";

const KINDS = {
  test: `a.test.js src/a.spec.tsx test/helper.js tests/__init__.py tests/data/in.csv pkg/a_test.go pkg/testdata/a.go
    test_a.py src/test/java/A.java app/src/androidTest/A.kt spec/cassettes/a.yml src/__snapshots__/a.test.js.snap
    src/snapshots/a.snap src/__mocks__/fs.js fixtures/README.md src/test-utils/render.tsx a.golden features/a.feature
    vitest.config.mts web/jest.config.json jest.setup.js .mocharc.yml conftest.py pytest.ini phpunit.xml.dist`,
  code: `index.js src/a.tsx src/spec/parser.js src/snapshots/store.ts src/app/app.config.ts src/latest.py pkg/__init__.py
    main.go build.rs a.h src/main/java/com/example/A.java A.vue A.svelte index.php db/1.sql run.sh bin/tool src/docs/a.rb`,
  other: `README.md test/README.md specs/login.md docs/conf.py examples/a.js data.json package.json package-lock.json
    Cargo.toml Makefile setup.py build.gradle.kts .github/scripts/a.js .eslintrc.js eslint.config.js web/vite.config.ts
    src/a.d.ts a.pyi a.css bin/README node_modules/a/test/a.js node_modules/a/jest.config.js`,
};

test.each(Object.entries(KINDS))("files that are %s", (kind, paths) => {
  expect(paths.split(/\s+/).filter((path) => fileKind(path) !== kind)).toEqual([]);
});

test("globs replace the usual names of tests, and a runner's settings stay with the tests", () => {
  const paths = ["checks/a.js", "checks/in.txt", "src/test/a.js", "test/in.txt", "vitest.config.ts"];
  expect(paths.map((path) => fileKind(path, ["checks"]))).toEqual(["test", "test", "code", "other", "test"]);
});
