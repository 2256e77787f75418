import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import { closeOverlay } from "../state/overlay";
import { Dialog } from "./Dialog";

export interface Option {
  key: string;
  content: ComponentChildren;
  choose: () => void;
}

interface Props {
  title: string;
  placeholder: string;
  options: Option[];
  onSearch: (text: string) => void;
}

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** A dialog in which one types to narrow a list, and picks with the arrows and Enter. */
export function Picker({ title, placeholder, options, onSearch }: Props) {
  const listId = useId();
  const [wanted, setWanted] = useState(0);
  const active = Math.min(wanted, options.length - 1);
  const idOf = (index: number) => `${listId}-${index}`;

  function pick(option: Option | undefined) {
    if (!option) return;
    closeOverlay();
    option.choose();
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = STEPS[event.key];
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    if (!step) return pick(options[active]);
    const next = (active + step + options.length) % options.length || 0;
    setWanted(next);
    document.getElementById(idOf(next))?.scrollIntoView({ block: "nearest" });
  }

  return (
    <Dialog title={title} transient>
      <div class="picker">
        <input
          role="combobox"
          aria-label={placeholder}
          aria-expanded={options.length > 0}
          aria-controls={listId}
          aria-activedescendant={active >= 0 ? idOf(active) : undefined}
          placeholder={placeholder}
          onKeyDown={onKeyDown}
          onInput={(event) => {
            setWanted(0);
            onSearch(event.currentTarget.value);
          }}
        />
        <div id={listId} role="listbox" aria-label={title} hidden={options.length === 0}>
          {options.map((option, index) => (
            <button
              type="button"
              key={option.key}
              id={idOf(index)}
              class="option"
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onClick={() => pick(option)}
            >
              {option.content}
            </button>
          ))}
        </div>
        {options.length === 0 && <p class="muted">Nothing matches.</p>}
      </div>
    </Dialog>
  );
}
