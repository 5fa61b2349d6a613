import * as grpc from '@grpc/grpc-js';
import { view } from '#platform';
import { STATUS_NAMES, WIRE_FAILURES } from '../../../generator/ir/statuses.js';
import { TransportError } from '../../errors.js';
import { hardLimit } from '../../limits.js';
import type { CommonOptions } from '../../transport/types.js';

/** Settings for a `grpc.Server` of your own, whose limit is otherwise 4 MiB. Our clients start from them too. */
export function grpcOptions({ maxMessageBytes }: CommonOptions = {}): grpc.ChannelOptions {
  return {
    'grpc.max_receive_message_length': hardLimit(maxMessageBytes),
    'grpc.max_send_message_length': -1,
    'grpc.keepalive_time_ms': 60_000,
    'grpc.keepalive_timeout_ms': 20_000,
    // The default window of 64 KiB makes a large message wait for hundreds of round trips.
    'grpc-node.flow_control_window': 4 * 1024 * 1024,
    'grpc.enable_channelz': 0,
  };
}

/** The codec has already made bytes of every message, so grpc-js has nothing to convert. */
export const asBuffer = view as (bytes: Uint8Array) => Buffer;

export function rawMethod(
  path: string,
  requestStream: boolean,
  responseStream: boolean,
): grpc.MethodDefinition<Uint8Array, Uint8Array> {
  const codec = {
    requestSerialize: asBuffer,
    requestDeserialize: asBuffer,
    responseSerialize: asBuffer,
    responseDeserialize: asBuffer,
  };
  return { path, requestStream, responseStream, ...codec };
}

/** Binary values become base64. A repeated key's values are joined, so that a check against the body passes for neither. */
export function readMetadata(metadata: grpc.Metadata): Record<string, string> {
  const spell = (value: grpc.MetadataValue): string =>
    typeof value === 'string' ? value : value.toString('base64');
  const record: Record<string, string> = {};
  for (const key in metadata.getMap()) record[key] = metadata.get(key).map(spell).join(', ');
  return record;
}

export function writeMetadata(
  values: Record<string, string> | undefined,
  metadata = new grpc.Metadata(),
): grpc.Metadata {
  for (const [key, value] of Object.entries(values ?? {})) {
    metadata.set(key, key.endsWith('-bin') ? Buffer.from(value, 'base64') : value);
  }
  return metadata;
}

/** Whether a status speaks of the way to the server, and is not the server's answer. */
export function isWireFailure({ code }: grpc.StatusObject): boolean {
  return grpc.status[code] in WIRE_FAILURES;
}

export function statusError(status: grpc.StatusObject): TransportError {
  const name = grpc.status[status.code];
  const kind = /larger than max/.test(status.details) ? 'too-large' : (WIRE_FAILURES[name] ?? 'connection');
  const details = status.details.replace(/\.? ?Resolution note: *$/, '');
  return new TransportError(kind, `${details || 'the call ended'} (${name})`, {
    cause: status,
  });
}

export function statusFor({ kind }: TransportError): grpc.status {
  const entry = Object.entries(WIRE_FAILURES).findLast(([, each]) => each === kind);
  return entry ? STATUS_NAMES.indexOf(entry[0]) : grpc.status.UNAVAILABLE;
}
