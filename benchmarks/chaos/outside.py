"""What the replicas call out to, besides Slack: the ledger and the model. Both let a fault catch work half-way."""

import socketserver
import threading
import time
from contextlib import suppress

from benchmarks.chaos.orders import NAME, Payment
from bot.testing import Call
from tests.support.model_server import ModelServer

BEFORE, AFTER, THINKING = "before the effect", "after the effect", "waiting for the model"


class Ledger(socketserver.ThreadingTCPServer):
    """The record of effects, in this process. `passing(point, order, replica)` may hold a caller up."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, orders, passing):
        super().__init__(("127.0.0.1", 0), _Paying)
        self.orders, self.passing = orders, passing

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Paying(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError):  # The replica was killed.
            if line := self.rfile.readline().decode():
                name, amount, replica = line.split()
                self._pay(self.server.orders[name], int(amount), replica)

    def _pay(self, order, amount, replica):
        with order.lock:
            was_asked = any(key in order.approvals for key in order.open_with("Approve"))
            payment = Payment(len(order.payments) + 1, amount, list(order.approvals.values()), was_asked)
            order.banned_starts += order.ban is not None and order.ban.in_force
            order.payments.append(payment)
        order.worked_at.append(time.time())
        self.server.passing(BEFORE, order, replica)
        self.wfile.write(b"open\n")
        if not self.rfile.readline():
            return
        with order.lock:
            payment.confirmed = True
            if payment.state == "open":
                payment.state = "paid"
        if payment.state == "paid":
            self.server.passing(AFTER, order, replica)
        self.wfile.write(f"{payment.receipt if payment.state == 'paid' else 'not paid: voided'}\n".encode())


class Model(ModelServer):
    """Calls `pay`, then repeats each result. It fails a request if `passing` says so. A replica's key is its name."""

    def __init__(self, orders, passing):
        super().__init__(self._pay_once, api_key=None)
        self._orders, self._passing = orders, passing

    def _answer(self, path, headers, body):
        if not (named := NAME.search(str(body["messages"]))):  # It is the schedule's.
            return super()._answer(path, headers, body)
        order = self._orders[named[0]]
        order.worked_at.append(time.time())
        if self._passing(THINKING, order, headers["authorization"].removeprefix("Bearer ")):
            return 400, {}, {"error": {"message": "This request has lapsed."}}
        if order.purse and not (order.payments or order.cards):
            with suppress(threading.BrokenBarrierError):
                order.purse.together.wait()
        return super()._answer(path, headers, body)

    def _pay_once(self, task, results):
        if not (named := NAME.search(task)):
            return "Tock."
        order = self._orders[named[0]]
        orders = [order, *order.others]
        if results:
            return " ".join(f"Finished {each.name}: {result}" for each, result in zip(orders, results, strict=True))
        return [Call("pay", order=each.name, amount=each.amount, account=order.account) for each in orders]
