// What the base's results by test ask of a gate's later runs.
import type { ExpectedTests } from "../../model/test-results.ts";
import { fileKind } from "../../workflow/graph/file-kinds.ts";
import type { State } from "../state/state.ts";
import type { Check } from "./check.ts";
import { gateKey, type ReadyGate } from "./ready.ts";

/** In these languages, tests stand in the source files. */
const WITH_INLINE_TESTS = /\.(rs|zig)$/;

export function expectedOf(state: State, { purpose }: Check, gate: ReadyGate): ExpectedTests | undefined {
  const excused = excusedIn(gate);
  const ran =
    purpose === "step" || purpose === "landing"
      ? state.baseTests.get(gateKey(gate, state.root.scope.start, []))
      : undefined;
  // Where tests may have been taken out on purpose, the closeout decides.
  const strict = ran && !mayHaveEditedTests(state);
  return excused || strict ? { excused, ran: strict ? ran : undefined } : undefined;
}

export function excusedIn({ scope, name }: ReadyGate): string[] | undefined {
  return scope.known && Object.hasOwn(scope.known, name) ? scope.known[name] : undefined;
}

export function holdsInlineTests(path: string): boolean {
  return WITH_INLINE_TESTS.test(path);
}

/** The `tests` globs of the run's workflows, if any has them. */
export function testGlobs({ nodes }: State): string[] | undefined {
  const lists = [...nodes.values()].flatMap(({ inner }) => (inner?.workflow.tests ? [inner.workflow.tests] : []));
  return lists.length > 0 ? [...new Set(lists.flat())] : undefined;
}

function mayHaveEditedTests(state: State): boolean {
  const globs = testGlobs(state);
  const holdsTests = (path: string): boolean => holdsInlineTests(path) || fileKind(path, globs) === "test";
  return (
    [...state.nodes.values()].some(({ progress }) => progress.work?.merges || progress.carry?.merges) ||
    [...state.history.values()].flat().some(({ result }) => result?.paths?.some(holdsTests))
  );
}
