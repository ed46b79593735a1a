import { project } from "../../support/project.ts";
import { rig } from "../../support/rig.ts";

/** A project with the workflow w.yaml, which `define` gives for a rig. It uses git only if asked to, to save time. */
export function rigged(define, { git = false, files = {} } = {}) {
  const r = rig();
  const roles = { planner: { agent: "rig" }, builder: { agent: "rig", access: "write" } };
  const definition = define(r);
  const team = JSON.stringify(definition).includes('"role"') ? { agents: { rig: r.agent }, roles } : undefined;
  const workspace = git ? undefined : { isolation: "none" };
  const p = project({ "w.yaml": { name: "w", team, workspace, ...definition }, ...files }, { git });
  return {
    ...p,
    r,
    run: (...flags) => p.start(["run", "w.yaml", "--json", ...flags]),
    status: async (...args) => (await p.crew(["status", "--json", ...args])).json,
  };
}

export const statuses = (view) => Object.fromEntries(view.steps.map(({ id, status }) => [id, status]));

export const task = (id, writes = [id]) => ({ id, role: "builder", prompt: `Write ${id}`, writes, dependsOn: [] });

export const planOf = (...tasks) =>
  JSON.stringify({ results: [{ status: "done", summary: "A plan", output: { tasks } }] });

export const PLANNED = {
  approval: "plan",
  steps: [{ id: "plan", role: "planner", prompt: "Plan it", plan: { roles: ["builder"] } }],
};
