import { signal } from "@preact/signals";
import type { Commands, Queries, Reply, Results } from "../generated/types";
import { pause } from "../state/clock";
import { SECOND } from "../ui/format";
import { asRefusal, Refusal } from "./refusal";

const RESEND_AFTER = [SECOND / 2, SECOND, 2 * SECOND];

type Fields<Request> = Omit<Request, "id" | "type">;

/** Set once the server has turned the session's cookie away. */
export const sessionEnded = signal(false);

let shownWorkspace: string | undefined;

/** Tabs share one cookie, so another tab can sign this one in to a different workspace. */
export function insistOnWorkspace(name: string): void {
  shownWorkspace ??= name;
}

/** As `fetch`, but an error's status is thrown as the refusal that it carries. */
export async function request(path: string, options?: RequestInit): Promise<Response> {
  const headers = new Headers(options?.headers);
  if (shownWorkspace) headers.set("Taskloom-Workspace", shownWorkspace);
  const response = await fetch(path, { ...options, headers });
  if (response.ok) return response;
  if (response.status === 401 && path.startsWith("/v1/")) sessionEnded.value = true;
  throw new Refusal(await response.json());
}

/** Not `randomUUID`, which a page served over plain http lacks. */
function newId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

async function exchange<Result>(path: string, message: object): Promise<Result> {
  const headers = { "Content-Type": "application/json" };
  const response = await request(path, { method: "POST", headers, body: JSON.stringify(message) });
  const reply: Reply = await response.json();
  if (!reply.ok) throw new Refusal(reply.error);
  return reply.result as Result;
}

export function query<Type extends keyof Queries>(
  type: Type,
  fields: Fields<Queries[Type]>,
): Promise<Results[Type]> {
  return exchange("/v1/queries", { ...fields, id: newId(), type });
}

/** One that gets no answer is sent again under the same id, so it takes effect once. */
export async function command<Type extends keyof Commands>(
  type: Type,
  fields: Fields<Commands[Type]>,
): Promise<Results[Type]> {
  const message = { ...fields, id: newId(), type };
  const send = () => exchange<Results[Type]>("/v1/commands", message);
  for (const delay of RESEND_AFTER) {
    try {
      return await send();
    } catch (error) {
      if (asRefusal(error).code !== "UNAVAILABLE") throw error;
      await pause(delay);
    }
  }
  return send();
}
