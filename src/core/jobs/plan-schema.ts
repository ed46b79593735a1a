import type { Task } from "../../model/job.ts";
import type { JsonObject } from "../../model/json.ts";

/** The shape of a planner's output. The finer rules are lint's, whose messages say more than a schema can. */
export function planSchema({ roles, team }: NonNullable<Task["plan"]>): JsonObject {
  const names: JsonObject = { type: ["array", "string"], items: { type: "string" } };
  const task: JsonObject = {
    type: "object",
    required: ["id", "prompt"],
    properties: {
      id: { type: ["string", "number"], description: "Short and unique: letters, digits and dashes." },
      role: { type: "string", description: `One of: ${(roles ?? Object.keys(team.roles)).join(", ")}.` },
      prompt: { type: "string", description: "Everything that the agent needs to do the task." },
      writes: { ...names, description: "Globs of the files that the task may change, from the repository's root." },
      dependsOn: { type: ["array", "string", "number"], description: "Ids of tasks whose work this one needs." },
    },
  };
  return { type: "object", required: ["tasks"], properties: { tasks: { type: "array", items: task } } };
}
