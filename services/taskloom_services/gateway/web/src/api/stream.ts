import { createParser } from "eventsource-parser";
import type { Event } from "../generated/types";
import { SECOND } from "../ui/format";
import { request } from "./client";

/** The gateway sends keep-alives, so silence means a connection that died unnoticed. */
const SILENCE = 35 * SECOND;

/** Reads the events after a `seq`, until the stream ends or breaks. */
export async function readEvents(
  after: number,
  onOpen: () => void,
  onEvent: (event: Event) => void,
): Promise<void> {
  const connection = new AbortController();
  const giveUpLater = () => setTimeout(() => connection.abort(), SILENCE);
  const parser = createParser({ onEvent: ({ data }) => onEvent(JSON.parse(data)) });
  let watchdog = giveUpLater();
  try {
    const { body } = await request(`/v1/events?after=${after}`, {
      signal: connection.signal,
      cache: "no-store",
    });
    onOpen();
    const write = (text: string) => {
      clearTimeout(watchdog);
      watchdog = giveUpLater();
      parser.feed(text);
    };
    await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
  } finally {
    clearTimeout(watchdog);
  }
}
