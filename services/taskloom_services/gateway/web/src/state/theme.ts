import { effect, signal } from "@preact/signals";

const STORAGE_KEY = "taskloom-theme";
const systemPrefersDark = matchMedia("(prefers-color-scheme: dark)");

/** Null follows the system. */
const chosen = signal(localStorage.getItem(STORAGE_KEY));

effect(() => {
  document.documentElement.dataset.theme = chosen.value ?? "system";
  if (chosen.value) localStorage.setItem(STORAGE_KEY, chosen.value);
  else localStorage.removeItem(STORAGE_KEY);
});

export function toggleTheme(): void {
  const system = systemPrefersDark.matches ? "dark" : "light";
  const next = (chosen.value ?? system) === "dark" ? "light" : "dark";
  chosen.value = next === system ? null : next;
}
