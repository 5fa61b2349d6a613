const proto = (annotate) => `syntax = "proto3";
package acme;
${annotate('import "omcp/mapping.proto";')}
${annotate('option (omcp.mapping) = { name: "acme" mcp: "2025-11-25" binding: "grpc" refuse: { member: "**.task" reason: "no tasks" } };')}
service Mcp { rpc Session(stream Frame) returns (stream Frame); }
message Frame {
  oneof id { int64 number = 1; string text = 2; }
  oneof body {
    string embedded = 3 ${annotate('[(omcp.field).json = "."]')};
    Call call = 4 ${annotate('[(omcp.field).request = "tools/call"]')};
    Level level = 5 ${annotate('[(omcp.field) = { request: "logging/setLevel" }]')};
  }
}
message Call {
  ${annotate('option (omcp.message).drop = { member: "_meta" reason: "not needed" };')}
  string tool = 1 ${annotate('[(omcp.field).json = "name"]')};
  string arguments = 2;
}
message Level { Severity level = 1; }
enum Severity { SEVERITY_UNSPECIFIED = 0; WARN = 1 ${annotate('[(omcp.value).json = "warning"]')}; }
`;
export const [ANNOTATED, PLAIN] = [proto((text) => text), proto(() => '')];

export const callProto = (
  call,
  { id = 'optional', more = '' } = {},
) => `syntax = "proto2"; import "omcp/mapping.proto";
  option (omcp.mapping) = { name: "a" mcp: "2025-11-25" binding: "socket" envelope: "Frame" ${more} };
  message Call { ${call} } message Frame { ${id} int64 id = 1; oneof body {
    string embedded = 2 [(omcp.field).json = "."]; Call call = 3 [(omcp.field).request = "tools/call"]; } }`;
