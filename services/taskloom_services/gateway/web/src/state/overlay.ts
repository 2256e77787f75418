import { signal } from "@preact/signals";
import type { VNode } from "preact";

/** The one dialog that is open. */
export const overlay = signal<VNode | null>(null);

export function showOverlay(dialog: VNode): void {
  overlay.value = dialog;
}

export function closeOverlay(): void {
  overlay.value = null;
}
