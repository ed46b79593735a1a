// What the base's results by test ask of a gate's later runs.
import type { ProofRequest } from "../../model/events.ts";
import { type ExpectedTests, namesATest } from "../../model/test-results.ts";
import { fileKind } from "../../workflow/graph/file-kinds.ts";
import type { State } from "../state/state.ts";
import type { Check } from "./check.ts";
import { gateKey, type ReadyGate } from "./ready.ts";

/** In these languages, tests stand in the source files. */
const WITH_INLINE_TESTS = /\.(rs|zig)$/;

export function expectedOf(state: State, { purpose }: Check, gate: ReadyGate): ExpectedTests | undefined {
  const excused = purpose === "baseline" && state.manifest.options.knownFailures ? [] : excusedIn(gate);
  const ran =
    purpose === "step" || purpose === "landing"
      ? state.baseTests.get(gateKey(gate, state.root.scope.start, []))
      : undefined;
  // Where tests may have been taken out on purpose, the closeout decides.
  const strict = ran && !mayHaveEditedTests(state);
  return excused || strict ? { excused, ran: strict ? ran : undefined } : undefined;
}

/** A gate that runs a baseline gate's very command among others, as those of `fix` do, meets the same failures. */
export function excusedIn({ scope: { known, workflow }, name, definition }: ReadyGate): string[] | undefined {
  if (!known || Object.hasOwn(known, name)) return known?.[name];
  if (definition.kind !== "command" || definition.report === false) return undefined;
  const lines = definition.run.split("\n").map((line) => line.trim().replace(/^\((.*)\)$/, "$1"));
  const [, tests = []] =
    Object.entries(known).find(([other]) => {
      const baseline = workflow.gates[other];
      return baseline?.kind === "command" && baseline.cwd === definition.cwd && lines.includes(baseline.run.trim());
    }) ?? [];
  // A file that did not load would excuse any test that this gate adds to it.
  const named = tests.filter(namesATest);
  return named.length > 0 ? named : undefined;
}

export function holdsInlineTests(path: string): boolean {
  return WITH_INLINE_TESTS.test(path);
}

export function testGlobs({ nodes, manifest }: State): Pick<ProofRequest, "tests" | "includedTests"> {
  const included = [...nodes.values()].flatMap(({ inner, parent }) => (parent && inner?.workflow.tests) ?? []);
  return { tests: manifest.workflow.tests, includedTests: included.length > 0 ? [...new Set(included)] : undefined };
}

function mayHaveEditedTests(state: State): boolean {
  const { tests, includedTests } = testGlobs(state);
  const holdsTests = (path: string): boolean =>
    holdsInlineTests(path) || fileKind(path, tests, includedTests) === "test";
  return (
    [...state.nodes.values()].some(({ progress }) => progress.work?.merges || progress.carry?.merges) ||
    [...state.history.values()].flat().some(({ result }) => result?.paths?.some(holdsTests))
  );
}
