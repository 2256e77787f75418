"""The auth service: admits NATS clients by their tokens, and disconnects revoked keys."""
