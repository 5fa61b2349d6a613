import type { CallsBinding } from '../../../generator/ir/calls.js';
import type { Frame, ReceivedFrame } from '../../codec/codec.js';
import { difference, isObject } from '../../json-value.js';
import { errorCodeIn } from '../../mcp/era.js';
import { ErrorCode, memberAt, type Message } from '../../mcp/message.js';
import type { WrittenEnvelope } from './envelope.js';
import { NOTHING } from './fields.js';
import { base64Bytes, base64Of, parse, print, textOf } from './json.js';
import type { Scene } from './scene.js';
import { lossAt, malformed, Rejection } from './verdict.js';

// An error as the end of its call, as "Errors as status" in MAPPING.md has it.

const [UNKNOWN, NOT_FOUND] = [2, 5];

export function codeForStatus(status: number, { plan, context }: Scene): number {
  return errorCodeIn(
    context.revision,
    (plan.binding as CallsBinding).errors.fromStatus[status] ?? ErrorCode.internal,
  );
}

export function readStatus({ status, metadata = {} }: ReceivedFrame, scene: Scene): Message {
  const { trailer = '', codeTrailer = '' } = (scene.plan.binding as CallsBinding).errors;
  const code = /^-?\d{1,15}$/.test(metadata[codeTrailer] ?? '')
    ? Number(metadata[codeTrailer])
    : codeForStatus(status!.code, scene);
  const error = metadata[trailer]
    ? parse(textOf(base64Bytes(metadata[trailer]) ?? NOTHING), scene.levels)
    : { code, message: status!.details };
  return isObject(error)
    ? { jsonrpc: '2.0', id: scene.context.id, error }
    : malformed('the trailer is not an object');
}

export function writeStatus(message: Message, scene: Scene): WrittenEnvelope {
  const { limits, reasons, binding } = scene.plan;
  const { toStatus, fromStatus, trailer, codeTrailer } = (binding as CallsBinding).errors;
  const { error } = message;
  const stray =
    message.jsonrpc === '2.0'
      ? Object.keys(message).find((name) => !['jsonrpc', 'id', 'error'].includes(name))
      : 'jsonrpc';
  if (stray !== undefined || !isObject(error))
    throw new Rejection('refused', 'a status has no place for it', [[stray ?? 'error']]);
  const { code } = error;
  const details =
    typeof error.message === 'string' ? error.message.slice(0, limits.statusLength).toWellFormed() : '';
  const isMissingResource =
    scene.context.method === 'resources/read' &&
    code === ErrorCode.invalidParams &&
    fromStatus[NOT_FOUND] === ErrorCode.resourceNotFound &&
    (memberAt(error.data, 'uri') !== undefined || /not found/i.test(details));
  const byTable = (typeof code === 'number' && toStatus[code]) || (toStatus['*'] ?? UNKNOWN);
  const exact = [error, { code, message: details }]
    .map((each) => Buffer.from(print(each)))
    .find(({ length }) => length <= limits.trailerBytes);
  const trailers = [
    ...(trailer && exact ? [[trailer, base64Of(exact)]] : []),
    ...(codeTrailer && Number.isSafeInteger(code) ? [[codeTrailer, String(code)]] : []),
  ];
  const frame: Frame = {
    route: 'typed',
    bytes: NOTHING,
    status: { code: isMissingResource ? NOT_FOUND : byTable, details },
    metadata: trailers.length > 0 ? Object.fromEntries(trailers) : undefined,
  };
  const becomes = readStatus(frame, scene).error;
  return { frame, losses: difference(error, becomes) ? [lossAt(['error'], reasons.status, becomes)] : [] };
}
