"""The prompts of a session. Each is reserved by one sender, and sent at most once."""

from typing import Final

from taskloom.launch import Delivery, DeliveryKind, DeliveryState, Launch

DELIVERIES_KEPT: Final = 10

_FOLLOW_UPS: Final = (DeliveryKind.FEEDBACK, DeliveryKind.RESUME)


def open_delivery(launch: Launch, kind: DeliveryKind) -> None:
    void(launch)
    number = int(launch.delivery.id) + 1 if launch.delivery else 1
    launch.deliveries = [*launch.deliveries, Delivery(str(number), kind)][-DELIVERIES_KEPT:]


def void(launch: Launch) -> None:
    if launch.delivery and launch.delivery.is_outstanding:
        launch.delivery.state = DeliveryState.VOID


def acknowledge(launch: Launch, delivery_id: str | None) -> None:
    """Also one that is void: a quick session submits before its prompt is recorded."""
    for delivery in launch.deliveries:
        if delivery.id == delivery_id and delivery.up_to:
            delivery.state = DeliveryState.ACKNOWLEDGED
            launch.told = max(launch.told, delivery.up_to)


def doubt(launch: Launch) -> None:
    if launch.delivery and launch.delivery.state is DeliveryState.RESERVED:
        launch.delivery.state = DeliveryState.UNCERTAIN


def owes_follow_up(launch: Launch) -> bool:
    """Whether the session has rested, and is not known to have been woken yet."""
    delivery = launch.delivery
    return delivery is not None and delivery.is_outstanding and delivery.kind in _FOLLOW_UPS
