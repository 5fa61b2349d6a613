// Recognises whether a service carries MCP, and in which style.

import type protobuf from 'protobufjs';
import { isBidirectional } from '../plan/bindings/services.js';
import { messageOf } from '../plan/protobuf/fields.js';
import { fullName, type Protos } from '../read/protos.js';
import { matchRpcs, draftRpc } from './calls.js';
import { guess, type Draft } from './draft.js';
import { EnvelopeReader, JSON_RPC, type ServiceStyle } from './envelopes.js';
import { methodNamed } from './words.js';

const MCP = /mcp|json.?rpc|model.?context/i;

/** Fields that say that a message is routed somewhere, as in a queue or an HTTP proxy. */
const ADDRESSED = /^(topic|queue|channel|subject|key|url|path|host)$/;

/** Methods that no service but an MCP one would have under MCP's names. */
const TELLING = /^(tools|prompts)\/|^resources\/(read|templates)/;

/** Whether a payload can be taken for JSON-RPC: the protos speak of it, or one opaque message goes both ways. */
function suggestsMcp(owner: protobuf.Service | protobuf.Type, messages: protobuf.Type[]): boolean {
  const fields = messages.flatMap(({ fieldsArray }) => fieldsArray);
  const texts = [owner, ...messages, ...fields].flatMap(({ name, comment }) => [name, comment]);
  const isOpaque =
    new Set(messages).size === 1 && fields.some(({ name }) => /^(payload|frame|raw)$|json/i.test(name));
  const isRouted = fields.some(({ name }) => ADDRESSED.test(name));
  return (isOpaque && !isRouted) || MCP.test([owner.fullName, ...texts].join(' '));
}

/** Reads the two sides of an exchange. A payload or a few likely names are not enough to call it MCP. */
function readEnvelopes(
  [client, server]: [protobuf.Type, protobuf.Type],
  isStream: boolean,
  isVouchedFor: boolean,
  draft: Draft,
): ServiceStyle | undefined {
  return draft.attempt(() => {
    const reader = new EnvelopeReader(draft);
    const style = reader.read(client, client === server ? ['client', 'server'] : ['client'], isStream);
    const answers = server === client ? style : style && reader.read(server, ['server'], isStream);
    const methods = [...reader.methods.keys()];
    const hasMethodField = [client, ...client.fieldsArray.flatMap((field) => messageOf(field) ?? [])].some(
      ({ fields }) => fields.method ?? fields.jsonrpc,
    );
    const isMcp = {
      'a typed stream': methods.some((method) => TELLING.test(method)),
      'a generic envelope':
        hasMethodField && (isVouchedFor || !client.fieldsArray.some(({ name }) => ADDRESSED.test(name))),
      'a JSON tunnel': isVouchedFor,
    }[style as string];
    if (!answers || !isMcp) return undefined;
    for (const method of ['resources/subscribe', 'resources/unsubscribe', 'logging/setLevel']) {
      if (reader.methods.get(method)?.has('result') === false)
        draft.extend(
          ['methods', method],
          { unanswered: true },
          guess(`${method} is never answered, as no field is for its result.`),
        );
    }
    return style;
  });
}

function sidesOf(rpc: protobuf.Method): [protobuf.Type, protobuf.Type] {
  return [rpc.resolvedRequestType!, rpc.resolvedResponseType!];
}

function speaksJsonRpc({ name, resolvedRequestType: request }: protobuf.Method): boolean {
  return JSON_RPC.test([name, request!.name, ...Object.keys(request!.fields)].join(' '));
}

/** A stream whose responses are a choice of MCP's notifications. */
function findNotifications(rpcs: protobuf.Method[], draft: Draft): protobuf.Method | undefined {
  return rpcs.find(
    (rpc) =>
      rpc.responseStream &&
      draft.attempt(() => {
        const reader = new EnvelopeReader(draft);
        reader.routes(rpc.resolvedResponseType!, ['server']);
        const methods = [...reader.methods.keys()];
        const isEvents = methods.every((method) => method.startsWith('notifications/'));
        return (isEvents && methods.some((method) => /list_changed|updated/.test(method))) || undefined;
      }),
  );
}

function readCalls(service: protobuf.Service, isChosen: boolean, draft: Draft): ServiceStyle | undefined {
  const rpcs = service.methodsArray.filter(({ requestStream }) => !requestStream);
  const byMethod = matchRpcs(rpcs);
  const methods = [...byMethod.keys()];
  const binding = { service: fullName(service) };
  // An RPC that takes any JSON-RPC message is preferred to RPCs for only some methods.
  const general = rpcs.filter(
    (rpc) =>
      !methodNamed(rpc.name, rpc.resolvedRequestType!.name) &&
      (speaksJsonRpc(rpc) || rpc.resolvedRequestType!.fields.method),
  );
  const isWhole = byMethod.has('initialize') && byMethod.has('tools/call') && !general.some(speaksJsonRpc);
  const isTelling = (method: string): boolean =>
    TELLING.test(method) &&
    (method !== 'resources/read' || 'uri' in byMethod.get(method)!.resolvedRequestType!.fields);
  // Many services list tools of some kind among much else.
  const isMcp =
    byMethod.has('tools/call') ||
    (methods.some(isTelling) && (isChosen || 2 * methods.length >= rpcs.length));
  if (isMcp && (isWhole || general.length === 0)) {
    for (const [method, rpc] of byMethod) draftRpc(rpc, method, draft);
    const events = findNotifications(
      rpcs.filter((rpc) => ![...byMethod.values()].includes(rpc)),
      draft,
    );
    const comment =
      events && guess(`${events.name}, called with an empty request, streams the server's notifications.`);
    draft.set(['binding'], { 'grpc-calls': { ...binding, notifications: events?.name } }, comment);
    return 'an RPC per method';
  }
  for (const rpc of general.length > 0 ? general : rpcs) {
    const isCarrier =
      /^(send|call|process|handle|invoke|exchange|forward|relay)(Mcp)?(Message|Request)?$/i.test(rpc.name);
    const isVouchedFor = isChosen || speaksJsonRpc(rpc) || (isCarrier && suggestsMcp(service, sidesOf(rpc)));
    const style = readEnvelopes(sidesOf(rpc), false, isVouchedFor, draft);
    if (!style) continue;
    draft.set(['methods', '*'], { rpc: rpc.name });
    draft.remove(['ids']);
    draft.set(['binding'], { 'grpc-calls': binding });
    return style;
  }
  return undefined;
}

function readStream(service: protobuf.Service, isChosen: boolean, draft: Draft): ServiceStyle | undefined {
  for (const rpc of service.methodsArray.filter(isBidirectional)) {
    const style = readEnvelopes(sidesOf(rpc), true, isChosen || suggestsMcp(service, sidesOf(rpc)), draft);
    if (!style) continue;
    draft.set(['binding'], { grpc: { service: fullName(service), rpc: rpc.name } });
    return style;
  }
  return undefined;
}

function readFrames({ messages }: Protos, draft: Draft): ServiceStyle | undefined {
  const envelope = messages.find(({ name }) => /envelope|frame|jsonrpcmessage|mcpmessage/i.test(name));
  const style =
    envelope && readEnvelopes([envelope, envelope], true, suggestsMcp(envelope, [envelope]), draft);
  if (!style) return undefined;
  draft.set(['envelope'], fullName(envelope));
  draft.set(['binding'], 'socket', 'The protos have no service, so frames go on a byte stream.');
  return style;
}

/** Writes the binding and the routes. Undefined if nothing in the protos looks like MCP. */
export function readService(
  protos: Protos,
  chosen: protobuf.Service | undefined,
  draft: Draft,
): ServiceStyle | undefined {
  const services = chosen ? [chosen] : protos.services;
  const matches = (service: protobuf.Service): number =>
    service.methodsArray.filter(({ name, requestStream }) => !requestStream && methodNamed(name)).length;
  const callsTools = ({ methodsArray }: protobuf.Service): number =>
    Number(matchRpcs(methodsArray).has('tools/call'));
  for (const service of services.toSorted(
    (a, b) => callsTools(b) - callsTools(a) || matches(b) - matches(a),
  )) {
    // Beside a stream, one RPC such as Ping is not yet an RPC per method.
    const hasEnvelopes = service.methodsArray.some(
      (rpc) => isBidirectional(rpc) && speaksJsonRpc(rpc) && 'method' in rpc.resolvedRequestType!.fields,
    );
    const readers = matches(service) < 2 || hasEnvelopes ? [readStream, readCalls] : [readCalls, readStream];
    for (const read of readers) {
      const style = read(service, chosen !== undefined, draft);
      if (style) return style;
    }
  }
  return services.length === 0 ? readFrames(protos, draft) : undefined;
}
