import { announceFailure } from "../state/toasts";
import { request } from "./client";

const SESSION = "/auth/session";

export interface Standing {
  signed_in: boolean;
  /** Whether single sign-on is set up. */
  sso: boolean;
}

export async function readStanding(): Promise<Standing> {
  return (await request(SESSION)).json();
}

// Both load the page afresh, so that nothing of one session is left in the next.

export async function signIn(token: string, landing: string): Promise<void> {
  await request(SESSION, {
    method: "POST",
    headers: { Authorization: `Bearer ${encodeURI(token)}` },
  });
  location.replace(landing);
}

export function signOut(): Promise<void> {
  return request(SESSION, { method: "DELETE" }).then(() => location.replace("/"), announceFailure);
}
