"""The wording of a first prompt that the session has meanwhile reported as received."""

from types import SimpleNamespace

from taskloom.launch import Delivery, DeliveryKind
from taskloom_services.dispatcher.prompts import prompt_for


async def test_it_is_still_the_whole_brief():
    async def brief(_task):
        return SimpleNamespace(text="The brief")

    launch = SimpleNamespace(task="job", agent="fixer", runtime="acp", told=7, claimed=True)
    docket = SimpleNamespace(launch=launch, loom=SimpleNamespace(brief=brief))
    place = SimpleNamespace(docket=docket, reviews=False, conflict=None)

    assert "The brief" in await prompt_for(place, Delivery("1", DeliveryKind.FIRST))
