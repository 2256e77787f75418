"""One span for each message that comes with a trace."""

from nats.aio.msg import Msg

from taskloom.errors import Internal, Refusal
from taskloom.tracing import HEADER, traceparent_of
from taskloom_services.foundation import tracing
from taskloom_services.writer.inbox import Item


def begin(message: Msg, items: list[Item]) -> None:
    if not (tracing.is_on() and message.headers):
        return
    envelope = items[0].envelope
    types = {getattr(item.command, "type", "commands") for item in items}
    envelope.span = tracing.begin(
        types.pop() if len(types) == 1 else "commands",
        message.headers.get(HEADER),
        "consumer",
        workspace=envelope.sender.workspace,
        key=envelope.sender.key,
        commands=len(items),
    )
    envelope.traceparent = traceparent_of(envelope.span)


def refused(span: tracing.Span, item: Item, cause: Refusal) -> None:
    span.add_event("refused", {"taskloom.command": item.id or "", "taskloom.code": cause.code})
    if isinstance(cause, Internal):
        tracing.fail(span, cause.code)
