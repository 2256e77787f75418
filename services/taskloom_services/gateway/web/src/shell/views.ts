import { Bot, ChartColumn, Columns3, Inbox, List, type LucideIcon, Workflow } from "lucide-preact";
import { filters, type Route, route, type View } from "../state/route";

interface Destination {
  view: View;
  label: string;
  icon: LucideIcon;
  keys: string;
}

export const DESTINATIONS: Destination[] = [
  { view: "attention", label: "Needs you", icon: Inbox, keys: "g n" },
  { view: "board", label: "Board", icon: Columns3, keys: "g b" },
  { view: "list", label: "List", icon: List, keys: "g l" },
  { view: "projects", label: "Projects", icon: Workflow, keys: "g p" },
  { view: "agents", label: "Agents", icon: Bot, keys: "g a" },
  { view: "charts", label: "Charts", icon: ChartColumn, keys: "g h" },
];

export function currentView(): View {
  return DESTINATIONS.find(({ view }) => view === route.value.view)?.view ?? "attention";
}

const isFilterable = (view: View) => view === "board" || view === "list";

/** The board and the list hand their filters to each other. */
export function routeTo(view: View): Route {
  if (view === "attention") return {};
  return isFilterable(view) && isFilterable(currentView()) ? { view, ...filters.value } : { view };
}
