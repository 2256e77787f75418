import { formatCount } from "../ui/format";
import type { Group } from "./groups";
import { StatusIcon } from "./marks";

export function GroupHeading({ group }: { group: Group }) {
  return (
    <header class="group-heading row">
      <StatusIcon status={group.status} />
      <h2>{group.label}</h2>
      <span class="count">
        {formatCount(group.total)}
        {group.mayBeMore && "+"}
      </span>
    </header>
  );
}
