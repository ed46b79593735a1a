import type { Diagnostic } from "../../../model/diagnostic.ts";
import { isTemplate } from "../../definition/expression/index.ts";
import type { Subject } from "../subject.ts";

export function* badUrl({ workflow, place }: Subject): Iterable<Diagnostic> {
  for (const [index, { url }] of workflow.notify.entries()) {
    if (!url || isTemplate(url) || (/^https?:\/\//i.test(url) && URL.canParse(url))) continue;
    const hint = "start it with https://, or read it from a variable with ${{ env.NAME }}";
    yield place.at("notify", index, "url").error("bad-url", "this is not an http or https URL", hint);
  }
}
