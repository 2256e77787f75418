"""The counters by which a run paces its client processes, in a file that all of them map."""

import mmap

_ALLOWED, _STOPPED, _FIRST_CLIENT = range(3)
_COUNTER_BYTES = 8


class Gauge:
    """Each counter has one process that writes it."""

    def __init__(self, path):
        with path.open("r+b") as file:
            self._counters = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")

    @classmethod
    def create(cls, path, clients):
        path.write_bytes(bytes(_COUNTER_BYTES * (_FIRST_CLIENT + clients)))
        return cls(path)

    @property
    def answered(self):
        return sum(self._counters[_FIRST_CLIENT:])

    @property
    def is_open(self):
        return self.answered < self._counters[_ALLOWED]

    @property
    def stopped(self):
        return bool(self._counters[_STOPPED])

    def count(self, client):
        self._counters[_FIRST_CLIENT + client] += 1

    def allow(self, commands):
        self._counters[_ALLOWED] = commands

    def stop(self):
        self._counters[_STOPPED] = 1
