"""The way in for everything that does not speak NATS."""
