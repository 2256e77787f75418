"""Answering a request that never reaches the application, because it cannot be read as HTTP."""

from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from taskloom_services.gateway.http.problems import http_problem


class ProblemProtocol(HttpToolsProtocol):
    def send_400_response(self, msg: str) -> None:
        response = http_problem(HTTPStatus.BAD_REQUEST, {"Connection": "close"})
        headers = b"".join(b"%b: %b\r\n" % header for header in response.raw_headers)
        self.transport.write(STATUS_LINE[response.status_code] + headers + b"\r\n" + response.body)
        self.transport.close()
