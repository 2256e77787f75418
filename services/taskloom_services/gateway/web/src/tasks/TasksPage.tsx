import { ListTodo, SearchX } from "lucide-preact";
import type { ComponentType } from "preact";
import { NewTaskButton } from "../actions/NewTaskButton";
import { PageBar } from "../shell/PageBar";
import { truncated } from "../state/feed";
import { Badge } from "../ui/Badge";
import { Empty, ShellCommand } from "../ui/Empty";
import { formatCount, plural } from "../ui/format";
import { Loading } from "../ui/Loaded";
import { ClearFilters, FilterBar, isFiltered } from "./FilterBar";
import { type Group, useGroups } from "./groups";

/** What the board and the list share: the filters, the counts and the empty states. */
export function TasksPage({
  title,
  layout: Layout,
}: {
  title: string;
  layout: ComponentType<{ groups: Group[] }>;
}) {
  const { groups, settled } = useGroups();
  const total = groups.reduce((sum, group) => sum + group.total, 0);
  const mayBeMore = groups.some((group) => group.mayBeMore);
  const detail = mayBeMore ? `${formatCount(total)}+ tasks` : plural(total, "task");
  return (
    <>
      <PageBar title={title} detail={detail}>
        {truncated.value && <Badge tone="amber">Too many to show all</Badge>}
        <NewTaskButton />
      </PageBar>
      <FilterBar />
      {total > 0 ? <Layout groups={groups} /> : settled ? <NoTasks /> : <Loading />}
    </>
  );
}

export function NoTasks() {
  if (isFiltered()) {
    return (
      <Empty icon={SearchX} title="No task matches" text="Try other words, or fewer filters.">
        <ClearFilters />
      </Empty>
    );
  }
  return (
    <Empty
      icon={ListTodo}
      title="No tasks yet"
      text="Add one, or apply a whole plan from the command line. It shows up here at once."
    >
      <NewTaskButton look="plain" />
      <ShellCommand>taskloom plan plan.yaml</ShellCommand>
    </Empty>
  );
}
