import { MINUTE } from "../ui/format";

function piecesOf(text: string, separator: string): string[] {
  return text
    .split(separator)
    .map((piece) => piece.trim())
    .filter(Boolean);
}

export function linesOf(text = ""): string[] {
  return piecesOf(text, "\n");
}

export function itemsOf(text = ""): string[] {
  return piecesOf(text, ",");
}

export function momentOf(localTime = ""): string | null {
  return localTime ? new Date(localTime).toISOString() : null;
}

/** As a `datetime-local` input holds it. */
export function localTimeOf(moment: string | null | undefined): string {
  if (!moment) return "";
  const date = new Date(moment);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * MINUTE);
  return shifted.toISOString().slice(0, "YYYY-MM-DDThh:mm".length);
}
