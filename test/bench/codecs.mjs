import { isDeepStrictEqual } from 'node:util';
import { load } from '../support/wires.mjs';
import { handCodec } from './hand-converter.mjs';
import { messagesByKind } from './kinds.mjs';
import { geometricMean, printTable, race, times } from './measure.mjs';

export const plainJson = {
  encode: (message) => Buffer.from(JSON.stringify(message)),
  decode: (bytes) => JSON.parse(bytes.toString()),
};

export const pass = (codec, entries) => () => {
  for (const { message, context } of entries) codec.decode(codec.encode(message, context), context);
};

/** Whether a codec gives the message back. A member that is undefined is as good as absent. */
export function carries(codec, { message, context }) {
  try {
    return isDeepStrictEqual(
      JSON.parse(JSON.stringify(codec.decode(codec.encode(message, context), context))),
      message,
    );
  } catch {
    return false;
  }
}

export function withMean(rows, from) {
  const means = rows[0].slice(from).map((_, column) => geometricMean(rows.map((row) => row[from + column])));
  const all = [...rows, ['geometric mean', ...Array(from - 1).fill(''), ...means]];
  return all.map((row) => row.map((cell, column) => (column >= from ? times(cell) : cell)));
}

export async function benchCodecs() {
  const [grpc, cbor, json] = (await Promise.all(['grpc', 'websocket-cbor', 'websocket'].map(load))).map(
    ({ codec }) => codec,
  );
  const kinds = messagesByKind();
  const rows = kinds.map(([kind, entries]) => {
    const ms = race({
      plain: pass(plainJson, entries),
      grpc: pass(grpc, entries),
      cbor: pass(cbor, entries),
      json: pass(json, entries),
    });
    return [
      kind,
      entries.length,
      ((1000 * ms.plain) / entries.length).toFixed(2),
      ms.plain / ms.grpc,
      ms.plain / ms.cbor,
      ms.plain / ms.json,
    ];
  });
  printTable(
    'Codecs: encode plus decode, against JSON.stringify and JSON.parse',
    ['Kind', 'Messages', 'Plain JSON, µs', 'protobuf', 'cbor', 'json'],
    withMean(rows, 3),
  );

  const handRows = kinds.map(([kind, all]) => {
    const entries = all.filter((entry) => carries(handCodec, entry));
    const ms = race({ hand: pass(handCodec, entries), grpc: pass(grpc, entries) });
    return [kind, `${entries.length} of ${all.length}`, ms.hand / ms.grpc];
  });
  printTable(
    'The grpc codec against a hand-written converter on protobufjs',
    ['Kind', 'Messages that it gets right', 'Generated'],
    withMean(handRows, 2),
  );
}
