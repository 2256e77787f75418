"""How a process is watched and stopped, each from the variable `TASKLOOM_<NAME>`."""

from typing import Literal

from pydantic import Field

from taskloom_services.foundation.settings import EnvironmentSettings

LogLevel = Literal["debug", "info", "warning", "error"]
LogFormat = Literal["json", "text"]


class MonitoringSettings(EnvironmentSettings):
    log_level: LogLevel = "info"
    log_format: LogFormat | None = None

    monitor_host: str = "127.0.0.1"
    monitor_port: int | None = Field(default=None, ge=0, le=65535)
    """Where the process answers probes and scrapes. Zero picks a free port."""
    monitor_writer_url: str | None = None
    """`taskloom up` sets it, so that one scrape of the gateway covers the writer's process too."""

    shutdown_delay_seconds: float = Field(default=0, ge=0, le=3600)
    """How long it goes on working after a signal, while a balancer learns that it is not ready."""
    shutdown_seconds: float = Field(default=20, gt=0, le=3600)
    """How long it may then take to stop."""

    @property
    def finish_seconds(self) -> float:
        """A service's time for its work in hand. Others may stop before and after it."""
        return self.shutdown_seconds / 4
