import { LoaderCircle, Search, WifiOff } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { connection } from "../state/feed";
import { board, isBehind } from "../state/workspace";
import { Badge } from "../ui/Badge";
import { IconButton } from "../ui/Button";
import { openCommandMenu } from "./CommandMenu";

interface Props {
  title: string;
  detail?: string;
  children?: ComponentChildren;
}

export function PageBar({ title, detail, children }: Props) {
  const needed = board.value.value?.attention_total;
  useEffect(() => {
    document.title = `${needed ? `(${needed}) ` : ""}${title} · Taskloom`;
  }, [title, needed]);
  return (
    <header class="bar row">
      <h1 class="truncate" dir="auto">
        {title}
      </h1>
      {detail && <span class="count wide-only">{detail}</span>}
      <span class="grow" />
      <ConnectionMarker />
      <span class="narrow-only fixed">
        <IconButton icon={Search} label="Command menu" onClick={openCommandMenu} />
      </span>
      {children}
    </header>
  );
}

export function ConnectionMarker() {
  return (
    <span class="connection row small muted" role="status" aria-label="Connection">
      <ConnectionState />
    </span>
  );
}

function ConnectionState() {
  if (connection.value === "lost")
    return (
      <Badge tone="red" icon={WifiOff}>
        Disconnected
      </Badge>
    );
  if (connection.value === "connecting") return <>Connecting</>;
  if (isBehind.value)
    return (
      <Badge tone="amber" icon={LoaderCircle}>
        Catching up
      </Badge>
    );
  return (
    <>
      <span class="live-dot" />
      Live
    </>
  );
}
