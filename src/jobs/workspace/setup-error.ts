import { UserError } from "../../model/errors.ts";

/** A workspace could not be made ready, or its lockfile could not be refreshed. */
export class SetupError extends UserError {
  constructor(message: string, hint?: string) {
    super(message, hint, 1);
  }
}
