import { installed, Unavailable } from "../measure.mjs";

export async function run() {
  if (!installed("redis-server")) throw new Unavailable("redis-server is not installed");
  return (await import("../workers.mjs")).run();
}
