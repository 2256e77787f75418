import { signal } from "@preact/signals";
import { insistOnWorkspace, query, sessionEnded } from "../api/client";
import type { Board, Workspace } from "../generated/types";
import { SECOND } from "../ui/format";
import { appliedSeq, follow } from "./feed";
import { keepFresh, type Live } from "./useLive";

const TOLERATED_LAG = 2 * SECOND;

export const workspace = signal<Workspace | undefined>(undefined);
export const board = signal<Live<Board>>({});
/** Whether the page has yet to show something that it heard of a while ago. */
export const isBehind = signal(false);

export function openWorkspace(): void {
  follow();
  const stops = [
    keepFresh(
      () => query("workspace.get", {}),
      ({ value }) => {
        if (value) insistOnWorkspace(value.workspace);
        workspace.value = value;
      },
      { staleAfter: () => false },
    ),
    keepFresh(
      () => query("board.get", {}),
      (live) => {
        board.value = live;
      },
      { rest: 150, lags: ({ seq }) => seq < appliedSeq.value },
    ),
  ];
  sessionEnded.subscribe((ended) => {
    if (ended) for (const stop of stops) stop();
  });
  watchLag();
}

function watchLag(): void {
  let heardOf = 0;
  setInterval(() => {
    const positions = [appliedSeq.value, board.value.value?.seq ?? appliedSeq.value];
    isBehind.value = Math.min(...positions) < heardOf;
    heardOf = Math.max(...positions);
  }, TOLERATED_LAG);
}
