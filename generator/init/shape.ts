import type protobuf from 'protobufjs';
import { loadCatalogue } from '../../runtime/catalogue/load.js';
import { REVISIONS } from '../../runtime/catalogue/types.js';
import { INTEGERS } from '../../runtime/codec/protobuf/scalars.js';
import type { Side } from '../../runtime/message.js';
import { isBidirectional } from '../plan/services.js';
import { enumOf, isSingular, oneofOf, plainMessageOf, wellKnown } from '../plan/wire.js';
import { fullName, type Protos } from '../read/protos.js';
import type { Draft } from './draft.js';
import { MEMBER_NAMES, methodNamed, soundsLikeAnswer, wordsOf } from './words.js';

export type ServiceShape = 'an RPC per method' | 'a typed stream' | 'a generic envelope' | 'a JSON tunnel';

const ENVELOPE_WORDS = /^(method|params|parameters|result|error|request|response|notification)$/;

const JSON_RPC = /json_?rpc/i;

/** `params_json` is `params`. */
function bareName({ name }: protobuf.Field): string {
  return name.toLowerCase().replace(/^json_|_?json$/, '');
}

function holdsJson(field: protobuf.Field): boolean {
  return (
    isSingular(field) &&
    (['string', 'bytes'].includes(field.type) ||
      ['Struct', 'Value'].includes(wellKnown(field.resolvedType) ?? ''))
  );
}

/** Works out how messages carry JSON-RPC, and writes the rules for that. */
class EnvelopeReader {
  /** Every method that was found a place. */
  readonly methods = new Set<string>();
  private readonly catalogue = loadCatalogue(REVISIONS);
  private readonly draft: Draft;

  constructor(draft: Draft) {
    this.draft = draft;
  }

  read(message: protobuf.Type, sides: Side[]): ServiceShape | undefined {
    const isTyped = this.routes(message, sides, [message]);
    const isGeneric = message.fieldsArray.some(
      (field) => ENVELOPE_WORDS.test(bareName(field)) && bareName(field) !== 'error',
    );
    const shape = isTyped ? 'a typed stream' : isGeneric ? 'a generic envelope' : undefined;
    if (shape) this.findId(message);
    for (const field of shape ? message.fieldsArray.filter(holdsJson) : []) {
      const json = bareName(field);
      if (json !== field.name && /^(params|result|error)$/.test(json)) this.draft.setField(field, { json });
    }
    const spare = message.fieldsArray.filter((field) => holdsJson(field) && !this.draft.field(field));
    const isPayload = ({ name }: protobuf.Field): boolean =>
      (shape
        ? /^(raw|embedded|raw_?json|json_?rpc_\w+)$/i
        : /json|payload|data|message|body|content|raw|frame/i
      ).test(name);
    const isEvident = !shape && (spare.length === 1 || JSON_RPC.test(message.name));
    const payload = spare.find(isPayload) ?? (isEvident ? spare[0] : undefined);
    if (payload) this.draft.setField(payload, { json: '.' }, 'Holds the whole JSON-RPC message.');
    return shape ?? (payload && 'a JSON tunnel');
  }

  private findId(message: protobuf.Type): void {
    const holders = [
      message,
      ...message.fieldsArray.flatMap((field) =>
        ENVELOPE_WORDS.test(field.name) && field.name !== 'error' ? (plainMessageOf(field) ?? []) : [],
      ),
    ];
    for (const holder of holders) {
      const soundsLikeId = (name = ''): boolean =>
        ['id', ...MEMBER_NAMES.id!].includes(wordsOf(name).join('_'));
      const id =
        holder.fieldsArray.find(({ name }) => soundsLikeId(name)) ??
        holder.fieldsArray.find(
          (field) => soundsLikeId(plainMessageOf(field)?.name) || /^(json_?)?rpc_id$/.test(field.name),
        );
      const isNumber = id !== undefined && id.type in INTEGERS;
      if (isNumber)
        this.draft.set(
          ['ids'],
          'numbered',
          'The wire has only integer ids, so each end numbers its requests.',
        );
      if (id?.type === 'string')
        this.draft.setField(id, { json: 'id', as: 'decimal' }, 'Integer ids travel as their digits.');
      else if (id && id.name !== 'id') this.draft.setField(id, { json: 'id' });
      if (id && holder.fields.has_id?.type === 'bool' && holder.fields.method) {
        for (const [arm, hasId] of [
          ['Request', true],
          ['Notification', false],
        ] as const)
          this.draft.set(['messages', fullName(holder), 'cases', arm, 'fields', 'has_id'], { const: hasId });
      }
    }
  }

  /** Marks the fields that are for one method each. True if there are any. */
  private routes(message: protobuf.Type, sides: Side[], seen: protobuf.Type[]): boolean {
    const marked = message.fieldsArray.filter((field) => {
      const type = isSingular(field) ? plainMessageOf(field) : undefined;
      if (!type || seen.includes(type) || field.name === 'error') return false;
      if (/error/i.test(field.name) && type.fields.code && type.fields.message) {
        this.draft.setField(field, { json: 'error' });
        return false;
      }
      const method = this.catalogue.methods.get(methodNamed(field.name, type.name) ?? '');
      if (!method) return this.group(field, type, sides, seen);
      const canAsk = sides.some((side) => method.from.includes(side));
      const role = !method.result
        ? 'notification'
        : soundsLikeAnswer(type.name) ||
            (soundsLikeAnswer(field.name) && !/Req(uest)?$/.test(type.name)) ||
            !canAsk
          ? 'result'
          : 'request';
      this.draft.setField(field, { [role]: method.name });
      this.methods.add(method.name);
      return true;
    });
    return marked.length > 0;
  }

  /** A field for several methods: either it has a field for each, or an enum that says which. */
  private group(field: protobuf.Field, type: protobuf.Type, sides: Side[], seen: protobuf.Type[]): boolean {
    if (type.fieldsArray.some(oneofOf) && this.routes(type, sides, [...seen, type])) {
      this.draft.setField(field, { json: '.' });
      return true;
    }
    if (!/notif|event/i.test(field.name + type.name)) return false;
    const kind = type.fieldsArray.find(
      (each) => enumOf(each) && Object.keys(enumOf(each)!.values).some((name) => this.enumMethod(name)),
    );
    if (!kind) return false;
    this.draft.setField(field, { json: '.', when: 'notification' });
    this.draft.setField(kind, { json: 'method' });
    for (const name of Object.keys(enumOf(kind)!.values).filter((each) => this.enumMethod(each))) {
      this.draft.set(['enums', fullName(enumOf(kind)!), name], this.enumMethod(name));
    }
    return false;
  }

  private enumMethod(name: string): string | undefined {
    const method = methodNamed(...name.split('_').map((_, index, words) => words.slice(index).join('_')));
    return method?.startsWith('notifications/') ? method : undefined;
  }
}

/** A response that is a `oneof` of an error and one other message has its result in that one. */
function markOutcome({ fields }: protobuf.Type, method: string, draft: Draft): void {
  const others = (fields.error && oneofOf(fields.error))?.fieldsArray.filter(({ name }) => name !== 'error');
  const [result] = others?.length === 1 ? others : [];
  if (result && plainMessageOf(result)) draft.setField(result, { result: method });
}

function readCalls(
  service: protobuf.Service,
  draft: Draft,
  reader: EnvelopeReader,
): ServiceShape | undefined {
  const rpcs = service.methodsArray.filter(({ requestStream }) => !requestStream);
  const byMethod = new Map<string, protobuf.Method>();
  for (const rpc of rpcs) {
    const method = methodNamed(rpc.name, rpc.resolvedRequestType!.name);
    // A server cannot call a client, and a cancellation is the end of a call.
    if (
      method &&
      !byMethod.has(method) &&
      !/^(sampling|elicitation|roots)\/|^notifications\/(?!initialized)/.test(method)
    )
      byMethod.set(method, rpc);
  }
  // An RPC for any message does better than a few for some.
  const general = rpcs.filter(
    ({ name, resolvedRequestType: request }) =>
      !methodNamed(name, request!.name) && (JSON_RPC.test(name + request!.name) || request!.fields.method),
  );
  const isWhole = byMethod.has('initialize') && byMethod.has('tools/call');
  if (byMethod.size > 0 && (isWhole || general.length === 0)) {
    for (const [method, rpc] of byMethod) {
      draft.set(['methods', method], { rpc: rpc.name });
      markOutcome(rpc.resolvedResponseType!, method, draft);
      reader.methods.add(method);
    }
    return 'an RPC per method';
  }
  for (const rpc of general.length > 0 ? general : rpcs) {
    const shape = reader.read(rpc.resolvedRequestType!, ['client']);
    if (!shape) continue;
    reader.read(rpc.resolvedResponseType!, ['server']);
    draft.set(['methods', '*'], { rpc: rpc.name });
    draft.set(['ids'], undefined);
    return shape;
  }
  return undefined;
}

function readStream(
  service: protobuf.Service,
  draft: Draft,
  reader: EnvelopeReader,
): ServiceShape | undefined {
  for (const {
    name,
    resolvedRequestType: client,
    resolvedResponseType: server,
  } of service.methodsArray.filter(isBidirectional)) {
    const shape = reader.read(client!, client === server ? ['client', 'server'] : ['client']);
    if (!shape) continue;
    if (server !== client) reader.read(server!, ['server']);
    draft.set(['binding'], { grpc: { service: fullName(service), rpc: name } });
    return shape;
  }
  return undefined;
}

/** Writes the binding and the routes. Undefined if nothing in the protos looks like MCP. */
export function readShape(
  protos: Protos,
  services: protobuf.Service[],
  draft: Draft,
): ServiceShape | undefined {
  const reader = new EnvelopeReader(draft);
  const matches = (service: protobuf.Service): number =>
    service.methodsArray.filter(({ name, requestStream }) => !requestStream && methodNamed(name)).length;
  let shape: ServiceShape | undefined;
  for (const service of services.toSorted((a, b) => matches(b) - matches(a))) {
    // Beside a stream, one RPC such as Ping is not yet an RPC per method.
    shape = matches(service) < 2 ? readStream(service, draft, reader) : undefined;
    if (shape) break;
    shape = readCalls(service, draft, reader);
    if (shape) draft.set(['binding'], { 'grpc-calls': { service: fullName(service) } });
    if (shape) break;
  }
  const envelope =
    services.length === 0 &&
    protos.messages.find(({ name }) => /envelope|frame|jsonrpcmessage|mcpmessage/i.test(name));
  if (envelope && (shape = reader.read(envelope, ['client', 'server']))) {
    draft.set(['envelope'], fullName(envelope));
    draft.set(['binding'], 'socket', 'The protos have no service, so frames go on a byte stream.');
  }
  // Every request of the 2026 era has `_meta`.
  const lacksMeta =
    shape === 'an RPC per method' &&
    !protos.messages.some(({ fieldsArray }) => fieldsArray.some(({ name }) => /meta/i.test(name)));
  const isLegacyOnly =
    lacksMeta || (reader.methods.has('initialize') && !reader.methods.has('server/discover'));
  draft.set(['mcp'], isLegacyOnly ? ['2025-11-25'] : ['2025-11-25', '2026-07-28']);
  return shape;
}
