import type { LiveCard } from "../generated/types";
import type { Option } from "../ui/Picker";
import { matcherFor } from "./search";
import { CardName } from "./TaskName";

const MOST_OFFERED = 20;

/** For a picker: the task with exactly this id, then the newest that the search finds. */
export function taskOptions(
  among: LiveCard[],
  search: string,
  choose: (card: LiveCard) => void,
): Option[] {
  const named = among.filter((card) => card.id.toLowerCase() === search.trim().toLowerCase());
  const found = among.filter(matcherFor(search)).slice(-MOST_OFFERED).reverse();
  return [...new Set([...named, ...found])].map((card) => ({
    key: card.id,
    content: <CardName card={card} />,
    choose: () => choose(card),
  }));
}
