import type { Refusal as Problem } from "../generated/types";

/** Why the server did not do what was asked, and what to do next. */
export class Refusal extends Error {
  readonly code: string;
  readonly hint: string;

  constructor({ code, message, hint }: Omit<Problem, "details">) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

/** Anything that is not the server's own answer means that no answer arrived. */
export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  return new Refusal({
    code: "UNAVAILABLE",
    message: "The server did not answer.",
    hint: "Check that it is running, then try again.",
  });
}
