"""Answering a request that never reaches the application, because it cannot be read as HTTP."""

from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from taskloom import limits
from taskloom_services.gateway.http.problems import http_problem


class ProblemProtocol(HttpToolsProtocol):
    #: Bytes since the application last got any. The parser keeps them all, with no bound.
    _held_back = 0

    def data_received(self, data: bytes) -> None:
        self._held_back += len(data)
        super().data_received(data)
        if self._held_back > limits.HTTP_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are too long.")

    def on_headers_complete(self) -> None:
        self._held_back = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held_back = 0
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        response = http_problem(HTTPStatus.BAD_REQUEST, {"Connection": "close"})
        headers = b"".join(b"%b: %b\r\n" % header for header in response.raw_headers)
        self.transport.write(STATUS_LINE[response.status_code] + headers + b"\r\n" + response.body)
        self.transport.close()
