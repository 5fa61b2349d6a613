// The rules of the grpc-calls mapping that gRPC does not keep by itself. See docs/plain-server.md.
package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	pr "google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"
)

// With these options, each handler gets only sound, typed requests.
var guard = []grpc.ServerOption{grpc.MaxRecvMsgSize(32 << 20), grpc.StreamInterceptor(intercept)}

const maxDepth = 256
const revisionKey = "mcp-protocol-version"

var revisions = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}

// In a request, a string field with one of these names holds JSON text.
var jsonText = strings.Fields(`arguments content context embedded experimental extensions form input meta rest
	structured_content tasks tools unknown url`)

var methods = map[string]string{
	"CallTool":              "tools/call",
	"CancelTask":            "tasks/cancel",
	"Complete":              "completion/complete",
	"Discover":              "server/discover",
	"GetPrompt":             "prompts/get",
	"GetTask":               "tasks/get",
	"GetTaskPayload":        "tasks/result",
	"Initialize":            "initialize",
	"Listen":                "subscriptions/listen",
	"ListPrompts":           "prompts/list",
	"ListResources":         "resources/list",
	"ListResourceTemplates": "resources/templates/list",
	"ListTasks":             "tasks/list",
	"ListTools":             "tools/list",
	"Ping":                  "ping",
	"ReadResource":          "resources/read",
	"SetLevel":              "logging/setLevel",
	"Subscribe":             "resources/subscribe",
	"Unsubscribe":           "resources/unsubscribe",
}

// The member of params that the metadata mcp-name repeats.
var namedBy = map[string]pr.Name{"CallTool": "name", "GetPrompt": "name", "ReadResource": "uri"}

type object = map[string]json.RawMessage

func contains(list []string, wanted string) bool {
	for _, each := range list {
		if each == wanted {
			return true
		}
	}
	return false
}

func fieldOf(message pr.Message, name pr.Name) pr.FieldDescriptor {
	return message.Descriptor().Fields().ByName(name)
}

func holdsJSON(field pr.FieldDescriptor) bool {
	return field.Kind() == pr.StringKind && contains(jsonText, string(field.Name()))
}

// checkValue reads one value of valid JSON text.
func checkValue(tokens *json.Decoder, level int) error {
	token, _ := tokens.Token()
	if number, ok := token.(json.Number); ok && strings.ContainsAny(string(number), ".eE") {
		_, err := number.Float64()
		return err
	}
	if _, opens := token.(json.Delim); !opens {
		return nil
	}
	if level > maxDepth {
		return errors.New("the message nests too deeply")
	}
	for seen := map[json.Token]bool{}; tokens.More(); {
		if token == json.Delim('{') {
			name, _ := tokens.Token()
			if seen[name] {
				return errors.New("an object has two members of one name")
			}
			seen[name] = true
		}
		if err := checkValue(tokens, level+1); err != nil {
			return err
		}
	}
	_, err := tokens.Token()
	return err
}

func checkJSON(field pr.FieldDescriptor, text []byte, level int) error {
	if !json.Valid(text) || field.Name() == "rest" && bytes.TrimSpace(text)[0] != '{' {
		return fmt.Errorf("%s does not hold the JSON text that it must", field.FullName())
	}
	if field.Name() != "rest" && field.Name() != "embedded" {
		level++
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	return checkValue(tokens, level)
}

func takesWireType(field pr.FieldDescriptor, wireType protowire.Type) bool {
	switch kind := field.Kind(); {
	case wireType == protowire.BytesType:
		return field.IsList() || kind == pr.MessageKind || kind == pr.StringKind || kind == pr.BytesKind
	case kind == pr.DoubleKind:
		return wireType == protowire.Fixed64Type
	default:
		return wireType == protowire.VarintType && (kind == pr.Int64Kind || kind == pr.BoolKind || kind == pr.EnumKind)
	}
}

// checkFields refuses the unknown and repeated fields that protobuf would pass over, and bad JSON text.
// The data has been parsed once, so its lengths are right.
func checkFields(message pr.MessageDescriptor, data []byte, level int) (err error) {
	for seen := map[pr.FullName]bool{}; len(data) > 0 && err == nil; {
		number, wireType, start := protowire.ConsumeTag(data)
		end := start + protowire.ConsumeFieldValue(number, wireType, data[start:])
		value, field := data[start:end], message.Fields().ByNumber(number)
		data = data[end:]
		if number >= 1000 && number <= 9999 && !message.IsMapEntry() {
			continue
		}
		if field == nil || !takesWireType(field, wireType) {
			return fmt.Errorf("%s has no field %d of wire type %d", message.Name(), number, wireType)
		}
		slot := field.FullName()
		if oneof := field.ContainingOneof(); oneof != nil {
			slot = oneof.FullName()
		}
		if seen[slot] && field.Cardinality() != pr.Repeated {
			return fmt.Errorf("%s is set twice", slot)
		}
		seen[slot] = field.HasPresence() || len(bytes.Trim(value, "\x00")) > 0
		content, _ := protowire.ConsumeBytes(value)
		if field.Message() != nil {
			err = checkFields(field.Message(), content, level+1)
		} else if holdsJSON(field) && len(content) > 0 {
			err = checkJSON(field, content, level)
		}
	}
	return err
}

func memberOf(field pr.FieldDescriptor) string {
	if field.ContainingMessage().Name() == "RequestMeta" && field.Name() != "progress_token" {
		return "io.modelcontextprotocol/" + field.JSONName()
	}
	if field.Name() == "meta" {
		return "_meta"
	}
	return field.JSONName()
}

// put sets a field to a string, JSON text, an id or an object, and says whether the value was one that fits.
func put(message pr.Message, field pr.FieldDescriptor, value json.RawMessage) bool {
	var text string
	var number int64
	var members object
	// Go reads half a surrogate pair as the replacement character.
	isText := value[0] == '"' && json.Unmarshal(value, &text) == nil && !strings.ContainsRune(text, utf8.RuneError)
	inner := field.Message()
	isID := inner != nil && inner.Name() == "Id"
	switch {
	case holdsJSON(field):
		message.Set(field, pr.ValueOf(string(value)))
	case field.Kind() == pr.StringKind && isText:
		message.Set(field, pr.ValueOf(text))
	case isID && isText:
		message.Mutable(field).Message().Set(inner.Fields().ByName("text"), pr.ValueOf(text))
	case isID && value[0] != 'n' && json.Unmarshal(value, &number) == nil:
		message.Mutable(field).Message().Set(inner.Fields().ByName("number"), pr.ValueOf(number))
	case inner != nil && inner.Fields().ByName("rest") != nil && value[0] == '{' && json.Unmarshal(value, &members) == nil:
		fill(message.Mutable(field).Message(), members)
	default:
		return false
	}
	return true
}

// fill puts the members into their fields, and any that is left into rest.
func fill(message pr.Message, members object) {
	fields := message.Descriptor().Fields()
	for index := 0; index < fields.Len(); index++ {
		field := fields.Get(index)
		value, found := members[memberOf(field)]
		if found && field.Name() != "rest" && field.Cardinality() != pr.Repeated && put(message, field, value) {
			delete(members, memberOf(field))
		}
	}
	if len(members) > 0 {
		text, _ := json.Marshal(members)
		message.Set(fieldOf(message, "rest"), pr.ValueOf(string(text)))
	}
}

// readRequest gives the request its typed form, however it came.
func readRequest(rpc string, data []byte, request pr.Message) error {
	if err := proto.Unmarshal(data, request.Interface()); err != nil {
		return err
	}
	embedded := fieldOf(request, "embedded")
	if err := checkFields(request.Descriptor(), data, 1); err != nil || !request.Has(embedded) {
		return err
	}
	text, isAlone := request.Get(embedded).String(), true
	request.Clear(embedded)
	request.Range(func(pr.FieldDescriptor, pr.Value) bool { isAlone = false; return false })
	if !isAlone {
		return errors.New("embedded is set beside another field")
	}
	var message, params object
	var method string
	if json.Unmarshal([]byte(text), &message) != nil || json.Unmarshal(message["method"], &method) != nil || method != methods[rpc] {
		return fmt.Errorf("%s takes one %s", rpc, methods[rpc])
	}
	if value, found := message["params"]; found && (json.Unmarshal(value, &params) != nil || params == nil) {
		return errors.New("params is not an object")
	}
	fill(request.Mutable(fieldOf(request, "params")).Message(), params)
	return nil
}

func unwrapped(value string) string {
	if !strings.HasPrefix(value, "=?base64?") || !strings.HasSuffix(value, "?=") {
		return value
	}
	text, _ := base64.StdEncoding.DecodeString(strings.TrimSuffix(strings.TrimPrefix(value, "=?base64?"), "?="))
	return string(text)
}

// objection is the JSON-RPC error for metadata that disagrees with the body, or that names an unknown revision.
type objection struct {
	code          int64
	message, data string
}

func objectionTo(said metadata.MD, rpc string, params pr.Message) *objection {
	body := map[string]string{"mcp-method": methods[rpc]}
	if name, found := namedBy[rpc]; found {
		body["mcp-name"] = params.Get(fieldOf(params, name)).String()
	}
	meta := params.Get(fieldOf(params, "meta")).Message()
	if version := fieldOf(meta, "protocol_version"); meta.Has(version) {
		body[revisionKey] = meta.Get(version).String()
	} else if len(said[revisionKey]) > 0 {
		body[revisionKey] = unwrapped(said[revisionKey][0])
	}
	for key, value := range body {
		if len(said[key]) > 1 || len(said[key]) == 1 && unwrapped(said[key][0]) != value {
			return &objection{-32020, key + " is repeated, or disagrees with the body", ""}
		}
	}
	if revision, found := body[revisionKey]; found && !contains(revisions, revision) && rpc != "Initialize" {
		data, _ := json.Marshal(map[string]interface{}{"supported": revisions, "requested": revision})
		return &objection{-32022, "unsupported protocol version", string(data)}
	}
	return nil
}

func (o *objection) response(rpc string) proto.Message {
	response := newMessage(rpc + "Response")
	failure := response.Mutable(fieldOf(response, "error")).Message()
	for name, value := range map[pr.Name]interface{}{"code": o.code, "message": o.message, "data": o.data} {
		failure.Set(fieldOf(failure, name), pr.ValueOf(value))
	}
	return response.Interface()
}

func newMessage(name string) pr.Message {
	kind, _ := protoregistry.GlobalTypes.FindMessageByName(pr.FullName("omcp.v1." + name))
	return kind.New()
}

// checkedStream hands the handler the request that the guard has read.
type checkedStream struct {
	grpc.ServerStream
	request proto.Message
}

func (stream checkedStream) RecvMsg(into interface{}) error {
	proto.Merge(into.(proto.Message), stream.request)
	return nil
}

func intercept(server interface{}, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	rpc := strings.TrimPrefix(info.FullMethod, "/omcp.v1.McpCallService/")
	if methods[rpc] == "" {
		return handler(server, stream)
	}
	// To an empty message every field is unknown, so it keeps the bytes.
	var raw emptypb.Empty
	if err := stream.RecvMsg(&raw); err != nil {
		return err
	}
	request := newMessage(rpc + "Request")
	if err := readRequest(rpc, raw.ProtoReflect().GetUnknown(), request); err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	said, _ := metadata.FromIncomingContext(stream.Context())
	if objection := objectionTo(said, rpc, request.Get(fieldOf(request, "params")).Message()); objection != nil {
		return stream.SendMsg(objection.response(rpc))
	}
	return handler(server, checkedStream{stream, request.Interface()})
}
