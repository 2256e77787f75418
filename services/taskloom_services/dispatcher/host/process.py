"""The `process` runtime: any command, run once for each prompt."""

from taskloom.errors import Refusal
from taskloom_services.dispatcher.host.delivery import Delivery
from taskloom_services.dispatcher.host.errand import Errand
from taskloom_services.dispatcher.host.facts import Turn
from taskloom_services.dispatcher.host.process_owner import ProcessOwner
from taskloom_services.foundation.processes.command import CannotRun, Process, describe_exit


class ProcessRuntime(ProcessOwner):
    is_open = True
    can_reopen = True

    async def open(self) -> str:
        return self._around.folder.path.name

    async def prompt(self, delivery: Delivery) -> Turn:
        errand, transcript = Errand(self._around.spec), self._around.transcript
        try:
            status = await self._run(delivery, await errand.begin())
            transcript.add("notice", describe_exit(status))
            await errand.report(status, transcript.output)
        except Refusal as refusal:
            transcript.add("notice", str(refusal))
            return Turn(delivery.id, "failed", str(refusal))
        if status == 0:
            return Turn(delivery.id, "finished")
        return Turn(delivery.id, "failed", self.last_words)

    async def interrupt(self) -> bool:
        return False

    async def _run(self, delivery: Delivery, attempt: int) -> int | None:
        around, spec = self._around, self._around.spec
        environment = around.prepare_run(attempt)
        delivery.sending()
        try:
            process = await Process.start(
                spec.command, environment, delivery.text, around.transcript.hear, spec.worktree
            )
        except CannotRun:
            delivery.refused()
            raise
        self._own(process)
        delivery.accepted()
        await process.exited.wait()
        await self.stop()
        return process.status
