import type { LiveCard } from "../generated/types";

const texts = new WeakMap<LiveCard, string>();

function simplified(text: string): string {
  return text
    .normalize("NFD")
    .replace(/\p{Diacritic}/gu, "")
    .toLowerCase();
}

function textOf(card: LiveCard): string {
  let text = texts.get(card);
  if (text === undefined) {
    text = simplified(`${card.id} ${card.title} ${card.tags.join(" ")}`);
    texts.set(card, text);
  }
  return text;
}

/** Tests whether a card's id, title and tags hold every word. */
export function matcherFor(search: string): (card: LiveCard) => boolean {
  const words = simplified(search).split(/\s+/).filter(Boolean);
  return (card) => words.every((word) => textOf(card).includes(word));
}
