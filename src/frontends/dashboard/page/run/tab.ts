import type { RunPage } from "../../../../views/dashboard/run-page.ts";

export interface TabProps {
  run: RunPage;
  selected?: string;
}
