"""One prompt on its way to the agent."""

import asyncio
from collections.abc import Callable

from taskloom_services.dispatcher.host.facts import Evidence, Receipt
from taskloom_services.dispatcher.host.journal import Journal
from taskloom_services.dispatcher.host.transcript import Transcript


class Delivery:
    def __init__(
        self,
        delivery_id: str,
        text: str,
        journal: Journal,
        transcript: Transcript,
        changed: Callable[[], None],
    ) -> None:
        self.id, self.text = delivery_id, text
        self.evidence = Evidence.NONE
        self.receipt: asyncio.Future[Receipt] = asyncio.get_running_loop().create_future()
        self._journal, self._transcript, self._changed = journal, transcript, changed

    def sending(self) -> None:
        self._record(Evidence.SENDING)
        self._transcript.add("prompt", self.text)

    def accepted(self) -> None:
        if self.evidence is Evidence.SENDING:
            self._record(Evidence.ACCEPTED)
            self.receipt.set_result(Receipt(Evidence.ACCEPTED))

    def refused(self) -> None:
        """The runtime has said no. That counts only if it showed no receipt before."""
        if self.evidence is Evidence.SENDING:
            self._record(Evidence.REFUSED)

    def conclude(self, reason: str) -> None:
        """Nothing more will be learnt about it."""
        if not self.receipt.done():
            evidence = Evidence.REFUSED if self.evidence is Evidence.NONE else self.evidence
            self.receipt.set_result(Receipt(evidence, reason))

    def _record(self, evidence: Evidence) -> None:
        self._journal.record(self.id, evidence)
        self.evidence = evidence
        self._changed()
