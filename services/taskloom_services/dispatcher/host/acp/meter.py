"""Adding up the tokens and the cost that an agent reports, in whichever way it does."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Final

from taskloom_services.dispatcher.host.facts import Usage

_TOKENS: Final = ("inputTokens", "outputTokens", "totalTokens")


class Meter:
    def __init__(self) -> None:
        self._tokens: dict[str, Counter[str]] = {}
        self._last_totals: dict[str, Any] = {}
        self._cost = 0.0
        self._currency: str | None = None

    @property
    def usage(self) -> Usage:
        """An agent may report the same tokens in several ways, so the fullest one counts."""
        fullest = max(self._tokens.values(), key=Counter.total, default=Counter[str]())
        read, written, total = (fullest[name] for name in _TOKENS)
        cost = round(self._cost, 6) if self._currency else None
        return Usage(read, written, total or read + written, cost, self._currency)

    def add_tokens(self, source: str, tokens: Mapping[str, Any]) -> None:
        counts = {name: tokens[name] for name in _TOKENS if isinstance(tokens.get(name), int)}
        self._tokens.setdefault(source, Counter()).update(counts)

    def read_totals(self, update: Mapping[str, Any]) -> None:
        totals = update.get("cumulativeUsage") or {}
        grown = {name: self._growth(name, totals[name]) for name in _TOKENS if name in totals}
        self.add_tokens("totals", grown)
        if cost := update.get("cost"):
            self._cost += self._growth("cost", cost["amount"])
            self._currency = cost["currency"]

    def _growth(self, name: str, total: Any) -> Any:
        """A total that has fallen was counted from zero again, after the agent was loaded."""
        last, self._last_totals[name] = self._last_totals.get(name, 0), total
        return total - last if total >= last else total
