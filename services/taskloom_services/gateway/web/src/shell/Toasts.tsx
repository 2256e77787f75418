import { CircleAlert, CircleCheck, X } from "lucide-preact";
import { dismiss, toasts } from "../state/toasts";
import { IconButton } from "../ui/Button";
import { Hint } from "../ui/Hint";

export function Toasts() {
  return (
    <div class="toasts stack" role="log" aria-label="Outcomes">
      {toasts.value.map((toast) => (
        <div key={toast} class="toast row" data-tone={toast.failed ? "red" : "green"}>
          {toast.failed ? <CircleAlert class="toned" /> : <CircleCheck class="toned" />}
          <span class="grow">
            <Hint text={toast.text} />
          </span>
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(toast)} />
        </div>
      ))}
    </div>
  );
}
