// Guesses what an RPC's responses hold beside the result, and how a stream of them makes one result.

import type protobuf from 'protobufjs';
import { INTEGERS } from '../../runtime/codec/protobuf/scalars.js';
import { LOG, PROGRESS } from '../../runtime/mcp/message.js';
import { pagedList } from '../plan/exchange.js';
import { isSingular, messageOf, oneofOf, plainMessageOf } from '../plan/protobuf/fields.js';
import { own } from '../read/collections.js';
import { CATALOGUE } from './catalogue.js';
import { guess, labelOf, question, type Draft } from './draft.js';
import { commentOn } from './guesses.js';
import { methodNamed, SUCCESS_NAMES, TEXT_NAMES } from './words.js';

const LISTS: Record<string, string> = { 'tools/call': 'content', 'resources/read': 'contents' };

const ERROR_NAME = /^(error|err|failure|fault)(_(message|msg|response))?$/;
const FINAL_NAME = /^(final_)?(result|response)$|^(success|done|final|completed?|finished)$/;
const END_NAME = /^(is_)?(done|final|last|complete|finished|eof)$/;

function asideIn(field: protobuf.Field): string | undefined {
  const type = isSingular(field) ? plainMessageOf(field) : undefined;
  const method = type && methodNamed(type.name, field.name);
  return method === PROGRESS || method === LOG ? method : undefined;
}

/** By field of one message, the part of an error that it holds. */
function errorFields({ fieldsArray }: protobuf.Type): [protobuf.Field, string][] {
  const fields = fieldsArray.filter(isSingular);
  const whole = fields.find(
    (field) =>
      plainMessageOf(field) &&
      (ERROR_NAME.test(field.name) || messageOf(field)!.fullName === '.google.rpc.Status'),
  );
  if (whole) return [[whole, 'error']];
  const code = fields.find(({ name, type }) => /^(err(or)?_)?code$/.test(name) && type in INTEGERS);
  const text = fields.find(
    ({ name, type }) =>
      type === 'string' && (ERROR_NAME.test(name) || (code && /^(message|msg)$/.test(name))),
  );
  return text
    ? [[text, 'error.message'], ...(code ? [[code, 'error.code'] as [protobuf.Field, string]] : [])]
    : [];
}

/** Marks the fields for progress, a log entry or an error, also inside a message that all responses share. */
function markSides(message: protobuf.Type, draft: Draft, isOutermost = true): boolean {
  const errors = new Map(errorFields(message));
  const marked = message.fieldsArray.filter((field) => {
    const [method, json] = [asideIn(field), errors.get(field)];
    if (method) draft.setField(field, { notification: method }, guess(`${labelOf(field)} is a ${method}.`));
    else if (json)
      draft.setField(field, { json }, json === field.name ? undefined : commentOn(field, { json }));
    const shared = isOutermost && isSingular(field) && !oneofOf(field) ? plainMessageOf(field) : undefined;
    if (method || json || !shared || !markSides(shared, draft, false)) return method ?? json;
    draft.setField(field, { json: '.' });
    return true;
  });
  return marked.length > 0;
}

function isContent(field: protobuf.Field): boolean {
  return /^contents?$/.test(field.name) || /Contents?$/.test(plainMessageOf(field)?.name ?? '');
}

/** A response that is a `oneof` of an error or progress and other messages has its result in one of those. */
function markOutcome(
  { fieldsArray }: protobuf.Type,
  rpc: protobuf.Method,
  method: string,
  draft: Draft,
): boolean {
  const marked = fieldsArray.find((field) => oneofOf(field) && draft.field(field));
  const others = (marked?.partOf?.fieldsArray ?? []).filter(
    (field) => draft.field(field)?.result ?? !draft.field(field),
  );
  const messages = others.filter((field) => plainMessageOf(field) && !isContent(field));
  const result =
    messages.find(({ name }) => FINAL_NAME.test(name)) ?? (others.length === 1 ? messages[0] : undefined);
  if (!result) return false;
  draft.setField(result, { result: method });
  for (const field of rpc.responseStream ? others.filter((each) => each !== result) : []) {
    const comment = question(
      `does ${labelOf(result)} have the whole result? It is taken to, so \`${field.name}\` is passed over.`,
    );
    draft.setField(field, { drop: `${result.name} has the whole result` }, comment);
  }
  return true;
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
  const block = { json: 'content', as: 'text-block' } as const;
  if (hasFlag || text.name === 'result') draft.setField(text, block, commentOn(text, block));
  else draft.setField(text, { json: 'result' }, guess(`${labelOf(text)} holds the whole result as JSON.`));
}

/** The list of the result, if a response has a place for only one of its items. */
function markItem(
  message: protobuf.Type,
  method: string,
  isStream: boolean,
  draft: Draft,
): string | undefined {
  const list = own(LISTS, method) ?? (isStream ? pagedList(CATALOGUE.methods.get(method)!) : undefined);
  const fields = message.fieldsArray.filter((field) => !draft.field(field));
  if (list === undefined || fields.some((field) => field.repeated && plainMessageOf(field))) return undefined;
  const has = (...names: string[]): boolean =>
    fields.some((field) => names.includes(field.name) && !plainMessageOf(field));
  if (
    method === 'resources/read' ? has('text', 'blob', 'data') : method !== 'tools/call' && has('name', 'uri')
  )
    return list;
  const isItem = (field: protobuf.Field): boolean =>
    isSingular(field) && plainMessageOf(field) !== undefined && (isContent(field) || !own(LISTS, method));
  // A message that only wraps a list is the list.
  const item = fields.find(
    (field) => isItem(field) && !plainMessageOf(field)!.fieldsArray.every(({ repeated }) => repeated),
  );
  if (item && oneofOf(item)?.name !== list) draft.setField(item, { json: list });
  return item && list;
}

/**
 * Drops a flag such as `done`, which repeats the end of the stream. Peers may wait for it, so a lone response sets it.
 */
function markEnd({ fieldsArray }: protobuf.Type, isOneMessage: boolean, draft: Draft): void {
  for (const field of fieldsArray.filter(({ name, type }) => type === 'bool' && END_NAME.test(name))) {
    const rule = { drop: 'the end of the stream says so', ...(isOneMessage && { const: true }) };
    draft.setField(field, rule, guess(`${labelOf(field)} only marks the last response.`));
  }
}

export function markResponses(rpc: protobuf.Method, method: string, draft: Draft): void {
  const [response, path] = [rpc.resolvedResponseType!, ['methods', method]];
  if (!CATALOGUE.methods.get(method)!.result) return;
  markSides(response, draft);
  if (markOutcome(response, rpc, method, draft)) return;
  if (method === 'tools/call') markPlainResult(response, draft);
  const each = markItem(response, method, Boolean(rpc.responseStream), draft);
  if (each) draft.extend(path, { each }, guess(`a response of ${rpc.name} holds one item of \`${each}\`.`));
  if (!rpc.responseStream) return;
  markEnd(response, each === undefined, draft);
  // Content that is cut into chunks is one text or blob again.
  const isChunked = /chunk/i.test(response.name) && method === 'resources/read';
  draft.extend(
    path,
    { join: isChunked ? 'concat' : 'append' },
    guess(`the responses of ${rpc.name} are parts of one result.`),
  );
}
