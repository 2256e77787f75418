import { signal } from "@preact/signals";
import { SECOND } from "../ui/format";

export const now = signal(Date.now());

setInterval(() => {
  now.value = Date.now();
}, SECOND);

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
