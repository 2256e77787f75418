import { ChevronRight } from "lucide-preact";
import parseDiff, { type Change, type File } from "parse-diff";
import { useMemo } from "preact/hooks";
import { withControlsShown } from "../ui/format";
import { Section } from "../ui/Section";

const NO_FILE = "/dev/null";
const TONES = { add: "green", del: "red", normal: undefined };

export function Diff({ patch }: { patch: string }) {
  const files = useMemo(() => parseDiff(patch), [patch]);
  return (
    <Section title="Changed files" count={files.length}>
      {files.length === 0 && <p class="muted">The session changed no file.</p>}
      {files.map((file) => (
        <FileDiff key={pathOf(file)} file={file} />
      ))}
    </Section>
  );
}

function pathOf({ from, to }: File): string {
  return [...new Set([from, to])].filter((path) => path !== NO_FILE).join(" → ");
}

function FileDiff({ file }: { file: File }) {
  return (
    <details class="diff card" open>
      <summary class="row">
        <ChevronRight />
        <code class="grow truncate">{withControlsShown(pathOf(file))}</code>
        <code class="toned fixed" data-tone="green">
          +{file.additions}
        </code>
        <code class="toned fixed" data-tone="red">
          −{file.deletions}
        </code>
      </summary>
      <table>
        {file.chunks.map((chunk) => (
          <tbody key={chunk.content}>
            <tr class="hunk">
              <td colSpan={3}>{chunk.content}</td>
            </tr>
            {chunk.changes.map((change) => (
              <Line key={change} change={change} />
            ))}
          </tbody>
        ))}
      </table>
    </details>
  );
}

function Line({ change }: { change: Change }) {
  const [before, after] =
    change.type === "normal"
      ? [change.ln1, change.ln2]
      : change.type === "add"
        ? [null, change.ln]
        : [change.ln, null];
  return (
    <tr data-tone={TONES[change.type]}>
      <td class="gutter">{before}</td>
      <td class="gutter">{after}</td>
      <td>{withControlsShown(change.content)}</td>
    </tr>
  );
}
