import type { Event, EventOf } from "../../model/events.ts";
import type { State } from "../state/state.ts";

export type Reducers<Body extends { type: Event["type"] }> = {
  [Type in Body["type"]]: (state: State, event: EventOf<Type>) => void;
};
