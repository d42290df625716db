"""Sends clicks that the sandbox has signed beforehand, so that only Sayso's share of the time is counted.

A stream of them comes from a process of its own. Beside the sandbox and the model, it would wait for their interpreter.
"""

import socket
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from multiprocessing import get_context

SLACK_SECONDS = 3


def capture(click):
    """The bytes of the request that `click(url)` makes."""
    captured = []

    class Keeper(BaseHTTPRequestHandler):
        def do_POST(self):
            head = [self.requestline, *(f"{name}: {value}" for name, value in self.headers.items()), "", ""]
            captured.append("\r\n".join(head).encode() + self.rfile.read(int(self.headers["content-length"])))
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")

    with HTTPServer(("127.0.0.1", 0), Keeper) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        click(f"http://127.0.0.1:{server.server_port}/slack/events")
    return captured[0]


def send(port, request):
    """On a new connection. True if it is acknowledged in the time that Slack allows."""
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=SLACK_SECONDS) as connection:
            connection.sendall(request)
            return connection.recv(4096).startswith(b"HTTP/1.1 200")
    except OSError:
        return False


def stream(port, requests, rate):
    """For each click, when it was due, when it ended, and whether it was acknowledged."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_stream, port, requests, rate).result()


def _stream(port, requests, rate):
    def click(request, due):
        acknowledged = send(port, request)
        return due, time.monotonic(), acknowledged

    with ThreadPoolExecutor(int(SLACK_SECONDS * rate) + 1) as pool:
        sent, started = [], time.monotonic()
        for n, request in enumerate(requests):
            due = started + n / rate
            time.sleep(max(due - time.monotonic(), 0))
            sent.append(pool.submit(click, request, due))
        return [each.result() for each in sent]
