"""A grpcio peer on the grpc-calls protos, for what docs/plain-server.md does not show: `server`, or `client PORT`."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
from omcp.v1 import calls_pb2 as pb
from omcp.v1 import calls_pb2_grpc


class Recorder(grpc.ServerInterceptor):
    """Prints the revision that each call names, even if the server lacks its RPC."""

    def intercept_service(self, continuation, details):
        revision = dict(details.invocation_metadata).get("mcp-protocol-version")
        print("call", details.method.rpartition("/")[2], revision, flush=True)
        return continuation(details)


class Server(calls_pb2_grpc.McpCallServiceServicer):
    def Initialize(self, request, context):
        result = {"protocol_version": "2025-06-18", "capabilities": {"tools": {}}, "server_info": {"name": "old"}}
        yield pb.InitializeResponse(result=result)

    def Discover(self, request, context):
        if "--no-discover" in sys.argv:
            return super().Discover(request, context)
        return iter([pb.DiscoverResponse(result={"supported_versions": ["2026-07-28"], "capabilities": {"tools": {}}})])

    def CallTool(self, request, context):
        arguments = json.loads(request.params.arguments)
        if request.params.name == "status":
            context.abort(grpc.StatusCode[arguments["name"]], "as asked")
        yield pb.CallToolResponse(**arguments)


def serve():
    server = grpc.server(ThreadPoolExecutor(4), interceptors=[Recorder()])
    calls_pb2_grpc.add_McpCallServiceServicer_to_server(Server(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print("listening", port, flush=True)
    server.wait_for_termination()


def call(port):
    stub = calls_pb2_grpc.McpCallServiceStub(grpc.insecure_channel(f"127.0.0.1:{port}"))
    outcomes = {}
    for revision in ["none", "2025-06-18", "2026-07-28", "1999-01-01"]:
        metadata = [] if revision == "none" else [("mcp-protocol-version", revision)]
        [tools] = stub.ListTools(pb.ListToolsRequest(), metadata=metadata)
        params = {"name": "count", "arguments": '{"to":2}', "meta": {"progress_token": {"text": "p"}}}
        *notes, counted = stub.CallTool(pb.CallToolRequest(params=params), metadata=metadata)
        outcomes[revision] = {
            "error": tools.error.code,
            "tools": [tool.name for tool in tools.result.tools][:1],
            "hasResultType": tools.result.result_type != 0,
            "progress": [note.notification.progress.progress for note in notes],
            "text": [block.text.text for block in counted.result.content],
        }
    [bad] = stub.CallTool(pb.CallToolRequest(params={"name": "echo", "arguments": "oops"}))
    [empty] = stub.CallTool(pb.CallToolRequest())
    print(json.dumps(outcomes | {"bad": bad.error.message, "empty": empty.error.message}))


if __name__ == "__main__":
    serve() if sys.argv[1] == "server" else call(sys.argv[2])
