"""An ordinary grpcio peer for depot.proto, which knows nothing of MCP: `server`, or `client PORT`."""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

import depot_pb2 as messages
import depot_pb2_grpc as stubs


class Depot(stubs.DepotServicer):
    def ListTools(self, request, context):
        page = messages.ToolPage()
        page.tools.add(name="shout").input_schema.update({"type": "object"})
        return page

    def InvokeTool(self, request, context):
        if request.name != "shout":
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "no such tool")
        return messages.Outcome(content=[{"text": {"text": request.arguments["text"].upper()}}])


def serve():
    server = grpc.server(ThreadPoolExecutor(4))
    stubs.add_DepotServicer_to_server(Depot(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print("listening", port, flush=True)
    server.wait_for_termination()


def call(port):
    stub = stubs.DepotStub(grpc.insecure_channel(f"127.0.0.1:{port}"))
    print(stub.ListTools(messages.ToolQuery()).tools[0].name)
    invocation = messages.Invocation(name="echo")
    invocation.arguments.update({"text": "from Python"})
    print(stub.InvokeTool(invocation).content[0].text.text)
    try:
        stub.InvokeTool(messages.Invocation(name="missing"))
    except grpc.RpcError as error:
        print(error.code().name)


if __name__ == "__main__":
    serve() if sys.argv[1] == "server" else call(sys.argv[2])
