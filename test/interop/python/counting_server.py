"""Usage: counting_server.py [MAX_CONNECTION_AGE_MS]. A grpc-calls server that counts how often each call ran."""

import json
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
from omcp.v1 import calls_pb2 as pb
from omcp.v1 import calls_pb2_grpc

runs, peers, lock = Counter(), set(), threading.Lock()


class Server(calls_pb2_grpc.McpCallServiceServicer):
    def CallTool(self, request, context):
        name, arguments = request.params.name, json.loads(request.params.arguments)
        if name == "report":
            report = json.dumps({"runs": runs, "connections": len(peers)})
            yield pb.CallToolResponse(id=request.id, result={"structured_content": report})
            return
        with lock:
            runs[arguments["key"]] += 1
            peers.add(context.peer())
        if name == "fail":
            context.abort(grpc.StatusCode.UNAVAILABLE, arguments["details"])
        time.sleep(arguments.get("ms", 0) / 1000)
        yield pb.CallToolResponse(id=request.id, result={})


options = [("grpc.max_connection_age_ms", int(age)) for age in sys.argv[1:]]
server = grpc.server(ThreadPoolExecutor(64), options=options)
calls_pb2_grpc.add_McpCallServiceServicer_to_server(Server(), server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
print("listening", port, flush=True)
server.wait_for_termination()
