"""What can go wrong with a credential."""


class CredentialError(Exception):
    """Its text names the cause and the next step, and never holds a secret."""

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """Seconds until another try may work. None if somebody must mend something first."""
