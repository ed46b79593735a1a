import type { MergeEvent } from "../../model/events.ts";
import type { Reducers } from "./reducers.ts";
import { forgetFailures } from "./steering.ts";

export const mergeReducers: Reducers<MergeEvent> = {
  "merge-proposed"(state, { revision, target }) {
    forgetFailures(state);
    state.merge = { revision, target };
  },
  "merge-withdrawn"({ merge }) {
    if (merge) merge.withdrawn = true;
  },
  "merge-judged"({ merge }, { verdict, gates, lacks }) {
    if (merge) merge.outcome = { verdict, gates, lacks };
  },
};
