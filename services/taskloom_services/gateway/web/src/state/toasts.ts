import { signal } from "@preact/signals";
import { asRefusal } from "../api/refusal";
import { SECOND } from "../ui/format";

export interface Toast {
  text: string;
  failed: boolean;
}

const SHOWN_AT_ONCE = 3;
const SUCCESS_SHOWN_FOR = 4 * SECOND;
const FAILURE_SHOWN_FOR = 12 * SECOND;

export const toasts = signal<Toast[]>([]);

export function dismiss(toast: Toast): void {
  toasts.value = toasts.value.filter((each) => each !== toast);
}

function show(toast: Toast, duration: number): void {
  toasts.value = [...toasts.value, toast].slice(-SHOWN_AT_ONCE);
  setTimeout(() => dismiss(toast), duration);
}

export function announce(text: string): void {
  show({ text, failed: false }, SUCCESS_SHOWN_FOR);
}

export function announceFailure(error: unknown): void {
  show({ text: asRefusal(error).message, failed: true }, FAILURE_SHOWN_FOR);
}
