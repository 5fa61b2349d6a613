import type protobuf from 'protobufjs';
import { loadCatalogue } from '../../runtime/catalogue/load.js';
import { REVISIONS } from '../../runtime/catalogue/types.js';
import { LOG, PROGRESS } from '../../runtime/message.js';
import type { MethodRule } from '../../spec/mapping.js';
import { pagedList } from '../plan/exchange.js';
import { isSingular, oneofOf, plainMessageOf } from '../plan/wire.js';
import { guess, labelOf, type Draft } from './draft.js';
import { isUsualName, methodNamed, SUCCESS_NAMES, TEXT_NAMES } from './words.js';

// Services with an RPC for each method: which RPC is which, and what its responses hold beside a result.

const CATALOGUE = loadCatalogue(REVISIONS);

/** The members that a header which is promised in an RPC's comment stands for. */
const NAMED_BY: Record<string, string | string[]> = {
  'tools/call': 'name',
  'prompts/get': 'name',
  'resources/read': 'uri',
  'completion/complete': ['ref.uri', 'ref.name'],
};

function canCarry({ responseStream }: protobuf.Method, method: string): boolean {
  // A server cannot call a client, and a cancellation is the end of a call.
  if (/^(sampling|elicitation|roots)\/|^notifications\/(?!initialized)/.test(method)) return false;
  // A `Subscribe` that streams is answered with events, and not with an empty result.
  return !(responseStream && /subscribe$/.test(method));
}

/** By method, the RPC for it. An RPC's own name counts for more than that of its request. */
export function matchRpcs(rpcs: protobuf.Method[]): Map<string, protobuf.Method> {
  const byMethod = new Map<string, protobuf.Method>();
  const unnamed = rpcs.filter(({ name }) => !methodNamed(name));
  const candidates = [
    ...rpcs.map((rpc) => [methodNamed(rpc.name), rpc] as const),
    ...unnamed.map((rpc) => [methodNamed(rpc.resolvedRequestType!.name), rpc] as const),
  ];
  for (const [method, rpc] of candidates)
    if (method && canCarry(rpc, method) && !byMethod.get(method)) byMethod.set(method, rpc);
  // MCP's tasks are of no use without a way to ask after one.
  return new Map(
    [...byMethod].filter(([method]) => !method.startsWith('tasks/') || byMethod.has('tasks/get')),
  );
}

function asideIn(field: protobuf.Field): string | undefined {
  const type = isSingular(field) ? plainMessageOf(field) : undefined;
  const method = type && methodNamed(type.name, field.name);
  return method === PROGRESS || method === LOG ? method : undefined;
}

/** Marks the fields that hold progress or a log entry, also inside a message that all responses share. */
function markAsides(message: protobuf.Type, draft: Draft, isOutermost = true): boolean {
  const marked = message.fieldsArray.filter((field) => {
    const method = asideIn(field);
    if (method) draft.setField(field, { notification: method }, guess(`${labelOf(field)} is a ${method}.`));
    const shared = isOutermost && isSingular(field) && !oneofOf(field) ? plainMessageOf(field) : undefined;
    if (method || !shared || !markAsides(shared, draft, false)) return method;
    draft.setField(field, { json: '.' });
    return true;
  });
  return marked.length > 0;
}

function markError({ fieldsArray }: protobuf.Type, draft: Draft): protobuf.Field | undefined {
  const error = fieldsArray.find(
    (field) => isSingular(field) && /^(error|err)(_(message|msg|response))?$/.test(field.name),
  );
  const json =
    error && (error.type === 'string' ? 'error.message' : plainMessageOf(error)?.fields.message && 'error');
  if (!json) return undefined;
  draft.setField(
    error,
    { json },
    json === error.name ? undefined : guess(`${labelOf(error)} carries \`${json}\`.`),
  );
  return error;
}

/** A response that is a `oneof` of an error or progress and another message has its result in that one. */
function markOutcome(message: protobuf.Type, method: string, draft: Draft): boolean {
  const marked = message.fieldsArray.find((field) => oneofOf(field) && draft.field(field));
  const others = (marked?.partOf?.fieldsArray ?? []).filter(
    (field) => plainMessageOf(field) && (draft.field(field)?.result ?? !draft.field(field)),
  );
  const isFinal = ({ name }: protobuf.Field): boolean =>
    /^(final_)?(result|response)$|^(success|done|final)$/.test(name);
  const result = others.length === 1 ? others[0] : others.find(isFinal);
  if (result) draft.setField(result, { result: method });
  return result !== undefined;
}

/** A string called `result` beside a flag is what the tool said, and not a whole result as JSON. */
function markPlainResult({ fieldsArray }: protobuf.Type, draft: Draft): void {
  const hasFlag = fieldsArray.some(
    ({ name, type }) => type === 'bool' && [...SUCCESS_NAMES, 'is_error'].includes(name),
  );
  const text = fieldsArray.find(
    (field) =>
      field.type === 'string' && isSingular(field) && TEXT_NAMES.includes(field.name.replace(/_json$/, '')),
  );
  if (!text || !/^result/.test(text.name) || fieldsArray.some(({ name }) => name === 'content')) return;
  if (hasFlag || text.name === 'result')
    draft.setField(
      text,
      { json: 'content', as: 'text-block' },
      guess(`${labelOf(text)} carries \`content\`, as one block of plain text.`),
    );
  else draft.setField(text, { json: 'result' }, guess(`${labelOf(text)} holds the whole result as JSON.`));
}

function joinRule(message: protobuf.Type, method: string, draft: Draft): MethodRule {
  const list = method === 'resources/read' ? 'contents' : pagedList(CATALOGUE.methods.get(method)!);
  const hasList = message.fieldsArray.some((field) => field.repeated && plainMessageOf(field));
  if (list === undefined || hasList) return { join: 'append' };
  const isItem = ['name', 'uri'].some((name) => Object.hasOwn(message.fields, name));
  const item = isItem
    ? undefined
    : message.fieldsArray.find((field) => plainMessageOf(field) && !draft.field(field));
  if (item) draft.setField(item, { json: list });
  return { each: list };
}

function promisedHeader({ comment }: protobuf.Method, method: string): MethodRule {
  const header = /\bmcp[_-](?:tool|resource|prompt)[\w-]*/i.exec(comment ?? '')?.[0].toLowerCase();
  const isPromised = header && /header|metadata/i.test(comment!) && NAMED_BY[method];
  return isPromised ? { metadata: { [header]: NAMED_BY[method]! } } : {};
}

export function writeCall(rpc: protobuf.Method, method: string, draft: Draft): void {
  const response = rpc.resolvedResponseType!;
  const path = ['methods', method];
  draft.set(
    path,
    { rpc: rpc.name },
    isUsualName(rpc.name, method) ? undefined : guess(`${rpc.name} is ${method}.`),
  );
  const header = promisedHeader(rpc, method);
  if (header.metadata)
    draft.extend(path, header, guess(`${rpc.name} has the header that its comment names.`));
  if (!CATALOGUE.methods.get(method)!.result) return;
  markAsides(response, draft);
  markError(response, draft);
  if (markOutcome(response, method, draft)) return;
  if (method === 'tools/call') markPlainResult(response, draft);
  if (rpc.responseStream)
    draft.extend(
      path,
      joinRule(response, method, draft),
      guess(`the responses of ${rpc.name} are parts of one result.`),
    );
}
