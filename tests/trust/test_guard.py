import nats

from taskloom_services.foundation.nats_guard import guard
from tests.support import Stack

TRACEPARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


async def test_of_a_clients_headers_only_traceparent_reaches_a_service(bare: Stack) -> None:
    async with await nats.connect(bare.services_nats_url) as service:
        guard(service)
        queries = await service.subscribe("taskloom.queries.>")
        headers = {"Status": "100", "traceparent": TRACEPARENT, "Nats-Msg-Id": "1"}

        await service.publish("taskloom.queries.a.b.c", headers=headers)

        assert (await queries.next_msg(10)).headers == {"traceparent": TRACEPARENT}
