"""Serves the gRPC mapping, with one stdio MCP server behind each connection."""

import argparse
import asyncio
import signal
import sys
from contextlib import suppress

import grpc

import jsontext
import reader
import tables
import triage
import wire
import writer
from triage import ANSWER, NOTIFICATION, REQUEST

DRAIN_SECONDS = 10
EXIT_SECONDS = 2
CANCELLED_KEPT = 1024
# Above the limit on frames, so that a frame which is too large fails alone.
GRPC_LIMIT = 2 * tables.MAX_BYTES
# A byte of a frame can take six as a JSON escape.
LINE_LIMIT = 8 * tables.MAX_BYTES


def error(id, code, problem):
    head = {"jsonrpc": "2.0"} if id is None else {"jsonrpc": "2.0", "id": id}
    return head | {"error": {"code": code, "message": str(problem)}}


def items(message):
    """A batch is handled, and answered, item by item."""
    return message if isinstance(message, list) and message else [message]


class Connection:
    def __init__(self, context, child, stopping):
        self.context, self.child, self.stopping = context, child, stopping
        # The requests in flight, id to method: a result's case depends on it.
        self.owed, self.cancelled = {}, {}
        self.asked = set()  # The ids of the server's own requests.
        self.settled = asyncio.Event()
        self.writing = asyncio.Lock()  # gRPC takes one write at a time.

    async def to_client(self, frame):
        async with self.writing:
            await self.context.write(frame)

    async def to_child(self, message):
        with suppress(ConnectionError):  # The end of its output reports that it has gone.
            self.child.stdin.write(jsontext.dumps(message) + b"\n")
            await self.child.stdin.drain()

    async def reject(self, id, code, problem):
        try:
            frame = writer.encode(error(id, code, problem))
        except writer.Refused:  # The id alone is too large.
            frame = writer.encode(error(None, code, "the frame is too large"))
        await self.to_client(frame)

    def settle(self, id):
        self.owed.pop(id, None)
        self.settled.set()

    async def read_client(self):
        while (frame := await self.context.read()) is not grpc.aio.EOF:
            try:
                message = reader.decode(frame)
            except (wire.Malformed, reader.Refused, reader.OverLimit) as problem:
                await self.bad_frame(frame, problem)
                continue
            for item in items(message):
                await self.from_client(item)

    async def bad_frame(self, frame, problem):
        kind, id = triage.of_frame(frame)
        if kind == NOTIFICATION:
            return
        if id is None:
            await self.reject(None, -32700 if isinstance(problem, wire.Malformed) else -32600, problem)
        elif kind != ANSWER:
            await self.reject(id, -32600, problem)
        elif id in self.asked:
            self.asked.remove(id)
            await self.to_child(error(id, -32603, problem))

    async def from_client(self, message):
        if not isinstance(message, dict):
            return await self.reject(None, -32600, "a batch holds one or more objects")
        kind, id = triage.of_message(message)
        if kind == REQUEST and self.stopping.is_set():
            return await self.reject(id, -32000, "the server is shutting down")
        if kind == REQUEST and id is not None:
            self.owed[id] = str(message["method"])
        elif kind == ANSWER:
            self.asked.discard(id)
        elif kind == NOTIFICATION and message["method"] == "notifications/cancelled":
            # No answer is owed now. The method is kept, as one may come all the same.
            if isinstance(params := message.get("params"), dict):
                self.cancel(params.get("requestId"))
        await self.to_child(message)

    def cancel(self, id):
        if type(id) in (str, int, float) and id in self.owed:
            self.cancelled[id] = self.owed[id]
            if len(self.cancelled) > CANCELLED_KEPT:
                del self.cancelled[next(iter(self.cancelled))]
            self.settle(id)

    async def read_child(self):
        while line := await self.child.stdout.readline():
            try:
                message = jsontext.loads(line)
            except ValueError as problem:
                await self.unsendable(*triage.of_text(line), problem)
                continue
            for item in items(message):
                await self.from_child(item)

    async def from_child(self, message):
        kind, id = triage.of_message(message)
        method = (self.owed.get(id) or self.cancelled.pop(id, None)) if kind == ANSWER else None
        try:
            frame = writer.encode(message, method)
        except writer.Refused as problem:
            return await self.unsendable(kind, id, problem)
        if kind == REQUEST and id is not None:
            self.asked.add(id)
        await self.to_client(frame)
        if kind == ANSWER:
            self.settle(id)

    async def unsendable(self, kind, id, problem):
        if kind == ANSWER:
            await self.reject(id, -32603, problem)
            self.settle(id)
        elif kind == REQUEST:
            await self.to_child(error(id, -32603, problem))
        else:
            print(f"dropped a line of the server's: {problem}", file=sys.stderr)

    async def drain(self):
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                while self.owed:
                    self.settled.clear()
                    await self.settled.wait()

    async def run(self):
        """Relays until the call should end, and says whether that is with OK."""
        tasks = [asyncio.create_task(job) for job in (self.read_client(), self.read_child(), self.stopping.wait())]
        child_output = tasks[1]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
            tasks.append(asyncio.create_task(self.drain()))
            await asyncio.wait([child_output, tasks[-1]], return_when=asyncio.FIRST_COMPLETED)
            async with self.writing:  # A write that is cancelled half way would fail the call.
                return not (child_output.done() and self.owed)
        finally:
            for task in tasks:
                task.cancel()


async def reap(child):
    """MCP's shutdown for stdio: close the input, then SIGTERM, then SIGKILL."""
    for step in (child.stdin.close, child.terminate, child.kill):
        with suppress(ProcessLookupError, TimeoutError):
            step()
            return await asyncio.wait_for(child.wait(), EXIT_SECONDS)


async def serve(port, command):
    stopping, reapers = asyncio.Event(), set()

    async def session(_, context):
        pipe = asyncio.subprocess.PIPE
        try:
            child = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=LINE_LIMIT)
        except OSError as problem:
            await context.abort(grpc.StatusCode.UNAVAILABLE, f"cannot start the server: {problem}")
        try:
            await context.send_initial_metadata(())
            if not await Connection(context, child, stopping).run():
                await context.abort(grpc.StatusCode.UNAVAILABLE, "the server exited with requests in flight")
        finally:
            # A task of its own, as gRPC cancels this one when the client cancels the call.
            reaper = asyncio.create_task(reap(child))
            reapers.add(reaper)
            reaper.add_done_callback(reapers.discard)

    # With no serializers, gRPC hands over the bytes, and a malformed frame does not end the call.
    methods = {"Session": grpc.stream_stream_rpc_method_handler(session)}
    server = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler("omcp.v1.McpService", methods)],
        options=[("grpc.max_receive_message_length", GRPC_LIMIT), ("grpc.so_reuseport", 0)],
    )
    port = server.add_insecure_port(f"127.0.0.1:{port}")
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    await server.start()
    print(f"listening {port}", flush=True)
    await stopping.wait()
    await server.stop(DRAIN_SECONDS + 1)
    await asyncio.gather(*reapers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True, help="0 picks a free one")
    parser.add_argument("command", nargs="+", help="the stdio server, after --")
    args = parser.parse_args()
    asyncio.run(serve(args.port, args.command))
