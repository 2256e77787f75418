import { FolderPlus, Keyboard, LogOut, Plus, SunMoon } from "lucide-preact";
import type { Action } from "../actions/action";
import { canSend } from "../actions/legality";
import { startNew } from "../actions/TaskDialog";
import { signOut } from "../api/session";
import { showOverlay } from "../state/overlay";
import { go } from "../state/route";
import { toggleTheme } from "../state/theme";
import { ShortcutsDialog } from "./ShortcutsDialog";
import { DESTINATIONS, routeTo } from "./views";

export interface Command extends Action {
  keys?: string;
}

export const SWITCH_THEME: Command = {
  label: "Switch between light and dark",
  icon: SunMoon,
  keys: "t",
  run: toggleTheme,
};
export const SIGN_OUT: Command = { label: "Sign out", icon: LogOut, run: signOut };
export const SHOW_SHORTCUTS: Command = {
  label: "Keyboard shortcuts",
  icon: Keyboard,
  keys: "?",
  run: () => showOverlay(<ShortcutsDialog commands={pageCommands()} />),
};

const CREATING: Command[] = [
  { label: "New task", icon: Plus, keys: "c", run: () => startNew("task") },
  { label: "New project", icon: FolderPlus, run: () => startNew("project") },
];

/** What can be done from anywhere. The menu, the keys and their help all read this. */
export function pageCommands(): Command[] {
  return [
    ...(canSend("task.create") ? CREATING : []),
    ...DESTINATIONS.map(({ view, label, icon, keys }) => ({
      label: `Go to ${label}`,
      icon,
      keys,
      run: () => go(routeTo(view)),
    })),
    SWITCH_THEME,
    SHOW_SHORTCUTS,
    SIGN_OUT,
  ];
}
