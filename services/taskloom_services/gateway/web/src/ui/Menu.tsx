import { Ellipsis, type LucideIcon } from "lucide-preact";
import { useId, useRef } from "preact/hooks";
import { IconButton } from "./Button";

export interface MenuItem {
  label: string;
  icon: LucideIcon;
  run: () => unknown;
}

export function Menu({ label, items }: { label: string; items: MenuItem[] }) {
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);

  function placeUnder(button: HTMLElement) {
    const { bottom, right } = button.getBoundingClientRect();
    menu.current?.style.setProperty("inset", `${bottom}px ${innerWidth - right}px auto auto`);
  }

  if (items.length === 0) return null;
  return (
    <>
      <IconButton
        icon={Ellipsis}
        label={label}
        popovertarget={id}
        onClick={(event) => placeUnder(event.currentTarget)}
      />
      <div class="menu" id={id} ref={menu} popover="auto">
        {items.map(({ label, icon: Icon, run }) => (
          <button
            type="button"
            class="option"
            key={label}
            popovertarget={id}
            popovertargetaction="hide"
            onClick={run}
          >
            <Icon />
            {label}
          </button>
        ))}
      </div>
    </>
  );
}
