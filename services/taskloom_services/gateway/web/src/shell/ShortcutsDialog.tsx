import { Dialog } from "../ui/Dialog";
import { Keys } from "./Keys";

interface Shortcut {
  label: string;
  keys?: string;
}

const IN_CONTEXT: Shortcut[] = [
  { label: "Command menu", keys: "$mod+k" },
  { label: "Search the board or the list", keys: "/" },
  { label: "Open the next task", keys: "j" },
  { label: "Open the previous task", keys: "k" },
  { label: "Edit the open task", keys: "e" },
  { label: "Close the task", keys: "Escape" },
  { label: "Send a form", keys: "$mod+Enter" },
];

export function ShortcutsDialog({ commands }: { commands: Shortcut[] }) {
  return (
    <Dialog title="Keyboard shortcuts" transient>
      <ul class="dialog-body shortcuts divided">
        {[...IN_CONTEXT, ...commands].map(
          ({ label, keys }) =>
            keys && (
              <li key={label} class="row">
                <span class="grow">{label}</span>
                <Keys keys={keys} />
              </li>
            ),
        )}
      </ul>
    </Dialog>
  );
}
