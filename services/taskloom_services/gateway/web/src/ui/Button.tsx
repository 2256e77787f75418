import type { LucideIcon } from "lucide-preact";
import type { ButtonHTMLAttributes } from "preact";

export type Look = "plain" | "primary" | "danger" | "quiet";

type Props = ButtonHTMLAttributes<HTMLButtonElement> & { look?: Look; icon?: LucideIcon };

export function Button({ look = "plain", icon: Icon, children, ...rest }: Props) {
  return (
    <button type="button" class={`button ${look}`} {...rest}>
      {Icon && <Icon />}
      <span class="truncate">{children}</span>
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: Props & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" class="button quiet icon-only" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}
