"""Ports for servers that start together."""

from taskloom_services.local.ports import free_port


def free_ports(count: int) -> list[int]:
    ports: list[int] = []
    for _ in range(count):
        ports.append(free_port(avoid=ports))
    return ports
