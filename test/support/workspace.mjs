import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { blocksOf } from './docs.mjs';
import { ROOT, run } from './processes.mjs';

export const PLUGIN = join(ROOT, 'dist/generator/cli/protoc-gen-omcp.js');

export const buf = (args, cwd) => run(join(ROOT, 'node_modules/.bin/buf'), args, { cwd });

export const MCP_PROTO = `syntax = "proto3";
package acme.v1;
import "acme/v1/types.proto";
// Tools for agents.
service Mcp {
  rpc ListTools(ListToolsRequest) returns (ListToolsResponse);
  rpc CallTool(CallToolRequest) returns (CallToolResponse);
}
message ListToolsRequest { optional string cursor = 1; }
message ListToolsResponse { repeated Tool tools = 1; optional string next_cursor = 2; }
message CallToolRequest {
  // The tool to run.
  string name = 1;
  string arguments = 2; // As JSON text.
}
message CallToolResponse { repeated TextContent content = 1; optional bool is_error = 2; }
`;

export const TYPES_PROTO = `syntax = "proto3";
package acme.v1;
import "google/protobuf/struct.proto";
message Tool { string name = 1; optional string description = 2; google.protobuf.Struct input_schema = 3; }
message TextContent { string text = 1; }
`;

/** The protos of the workspace in docs/protobuf-tools.md. */
export const PROTOS = {
  'proto/acme/v1/mcp.proto': MCP_PROTO,
  'common/acme/v1/types.proto': TYPES_PROTO,
  'proto/weather/v1/weather.proto': `syntax = "proto3"; package weather.v1;
    service Weather { rpc Watch(stream City) returns (stream City); } message City { string name = 1; }`,
};

export const WORKSPACE = {
  ...PROTOS,
  'buf.yaml': blocksOf('docs/protobuf-tools.md', 'yaml')[0],
  // Were it read, it would declare everything a second time.
  'proto/drafts/mcp.proto': MCP_PROTO,
};

/** The text of each file under a folder, by its path from there. */
export function readTree(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const paths = files.map((entry) => join(entry.parentPath, entry.name)).sort();
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'utf8')]));
}

/** Without the copies of the protos, and the manifest that has their hashes. */
export function withoutCopies(tree) {
  return Object.fromEntries(
    Object.entries(tree).filter(([path]) => !/\.proto$|\.omcp-mapgen\.json$/.test(path)),
  );
}
