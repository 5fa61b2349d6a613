"""A grpcio server and client for session.proto, with the habits of RapidMCP.

Usage: session_peer.py server | session_peer.py client PORT
"""

import itertools
import json
import queue
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import session_pb2 as pb
import session_pb2_grpc as rpc

PNG = bytes.fromhex("89504e470d0a1a0a")
ANY_OBJECT = json.dumps({"type": "object"})
SUM = json.dumps({"type": "object", "properties": {"sum": {"type": "number"}}, "required": ["sum"]})
# A read names no URI, and a blob is typed by its media type.
RESOURCES = {
    "memo://note": pb.Piece(type="text", text="a note"),
    "memo://logo": pb.Piece(type="image", data=PNG, mime_type="image/png"),
}


def notice(kind, **payload):
    """Its request_id stays 0, whatever call it is about."""
    return pb.FromServer(notification=pb.Notice(type=kind, payload=json.dumps(payload)))


def text(value, is_error=False):
    return {"call_tool": pb.CallToolReply(content=[pb.Piece(type="text", text=value)], is_error=is_error)}


def not_found(name):
    return {"error": pb.Failure(code=404, message=f"no {name} here")}


def tool_answer(name, arguments):
    if name == "echo":
        return text(arguments["text"])
    if name == "add":  # It has an output schema, but the wire has no structured content.
        return text(json.dumps({"sum": sum(arguments["terms"])}))
    if name == "count":
        return text("counted")
    if name == "draw":
        return {"call_tool": pb.CallToolReply(content=[RESOURCES["memo://logo"]])}
    return text("out of ink", True) if name == "fail" else not_found(name)


def answer(kind, body):
    if kind == "initialize":
        offers = pb.Offers(tools=True, resources=True)
        return {kind: pb.InitializeReply(server_name="kiosk", server_version="1", capabilities=offers)}
    if kind == "list_tools":
        tools = [
            pb.ToolEntry(name=name, input_schema=ANY_OBJECT, output_schema=SUM if name == "add" else "")
            for name in ("echo", "add", "count", "draw", "fail")
        ]
        return {kind: pb.ListToolsReply(tools=tools)}
    if kind == "call_tool":
        return tool_answer(body.name, json.loads(body.arguments or "{}"))
    if kind == "list_resources":
        return {kind: pb.ListResourcesReply(resources=[pb.ResourceEntry(uri=uri, name=uri) for uri in RESOURCES])}
    if body.uri not in RESOURCES:
        return not_found(body.uri)
    return {kind: pb.ReadResourceReply(content=[RESOURCES[body.uri]])}


class Kiosk(rpc.KioskServicer):
    def Attach(self, frames, context):
        for frame in frames:
            kind = frame.WhichOneof("body")
            body = getattr(frame, kind)
            if kind == "call_tool" and body.name == "count":
                yield notice(pb.Notice.PROGRESS, progress=1, total=None)
                yield notice(pb.Notice.PROGRESS, progress=2, total=2)
                yield notice(pb.Notice.LOG, level="info", message="counting", extra=None)
                time.sleep(0.05)  # The SDK drops progress that it reads in the same turn as the result.
            if kind == "subscribe_resource":  # It is never answered.
                yield notice(pb.Notice.RESOURCE_UPDATED, uri=body.uri)
            elif kind != "initialized":
                yield pb.FromServer(request_id=frame.request_id, **answer(kind, body))


def serve():
    server = grpc.server(ThreadPoolExecutor(4))
    rpc.add_KioskServicer_to_server(Kiosk(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print("listening", port, flush=True)
    server.wait_for_termination()


def call(port):
    """Prints, as JSON, what a server of the gallery answers."""
    outbox = queue.Queue()
    channel = grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)])
    inbox = rpc.KioskStub(channel).Attach(iter(outbox.get, None), timeout=20)
    ids = itertools.count(1)
    notices = []

    def ask(**body):
        request_id = next(ids)
        outbox.put(pb.FromClient(request_id=request_id, **body))
        for frame in inbox:
            kind = frame.WhichOneof("body")
            if kind != "notification":
                assert frame.request_id == request_id, f"nothing asked for {frame}"
                return getattr(frame, kind)
            notices.append([pb.Notice.Type.Name(frame.notification.type), json.loads(frame.notification.payload)])

    def pieces(reply):
        return [[piece.type, piece.text or piece.data.hex()] for piece in reply.content]

    def tool(name, **arguments):  # There is no way to ask for progress.
        return ask(call_tool=pb.CallToolRequest(name=name, arguments=json.dumps(arguments)))

    def read(uri):
        return ask(read_resource=pb.ReadResourceRequest(uri=uri))

    seen = {"server": ask(initialize=pb.InitializeRequest(client_name="kiosk", client_version="1")).server_name}
    outbox.put(pb.FromClient(initialized=pb.Initialized()))
    outbox.put(pb.FromClient(subscribe_resource=pb.SubscribeRequest(uri="memo://note")))  # With request_id 0.
    seen.update(
        tools=[each.name for each in ask(list_tools=pb.ListToolsRequest()).tools],
        echo=pieces(tool("echo", text="é")),
        add=pieces(tool("add", terms=[1, 2.5])),
        count=pieces(tool("count")),
        draw=pieces(tool("draw")),
        fail=tool("fail").is_error,
        noTool=tool("none").code,
        resources=[each.uri for each in ask(list_resources=pb.ListResourcesRequest()).resources],
        note=pieces(read("memo://note")),
        logo=pieces(read("memo://logo")),
        noResource=read("memo://none").message,
        notices=notices,
    )
    outbox.put(None)
    print(json.dumps(seen))


if __name__ == "__main__":
    serve() if sys.argv[1] == "server" else call(sys.argv[2])
