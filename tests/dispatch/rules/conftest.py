import pytest

from tests.dispatch.rules.shop import Shop


@pytest.fixture
def shop():
    """`fixer` and `critic` are launchable at the dispatcher `here`. `a` is fixer's task."""
    shop = Shop()
    shop.register("fixer")
    shop.register("critic")
    shop.add("a")
    return shop
