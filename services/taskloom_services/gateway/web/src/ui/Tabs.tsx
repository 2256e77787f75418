import type { Route } from "../state/route";
import { capitalize } from "./format";
import { Link } from "./Link";

interface Props {
  label: string;
  names: string[];
  current: string;
  routeTo: (name: string) => Route;
}

export function Tabs({ label, names, current, routeTo }: Props) {
  return (
    <nav class="tabs" aria-label={label}>
      {names.map((name) => (
        <Link key={name} to={routeTo(name)} current={name === current}>
          {capitalize(name)}
        </Link>
      ))}
    </nav>
  );
}
