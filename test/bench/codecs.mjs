import { isDeepStrictEqual } from 'node:util';
import { load } from '../support/wires.mjs';
import { handCodec } from './hand-converter.mjs';
import { messagesByKind } from './kinds.mjs';
import { geometricMean, printTable, race, times } from './measure.mjs';
import { resultsOfSize } from './shapes.mjs';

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

const [grpc, cbor, json] = (await Promise.all(['grpc', 'websocket-cbor', 'websocket'].map(load))).map(
  ({ codec }) => codec,
);

/** The microseconds that plain JSON takes for a message, and the speed of each codec against that. */
function againstPlainJson(entries) {
  const ms = race({
    plain: pass(plainJson, entries),
    grpc: pass(grpc, entries),
    cbor: pass(cbor, entries),
    json: pass(json, entries),
  });
  return [
    ((1000 * ms.plain) / entries.length).toFixed(1),
    ms.plain / ms.grpc,
    ms.plain / ms.cbor,
    ms.plain / ms.json,
  ];
}

export function benchShapes() {
  const context = { from: 'server', method: 'tools/call' };
  const [usual, tenfold] = [20_000, 200_000].map((size) =>
    resultsOfSize(size).map(([name, result]) => {
      // As it would come from a parser, with no string left in pieces.
      const message = JSON.parse(JSON.stringify({ jsonrpc: '2.0', id: 1, result }));
      return [name, ...againstPlainJson([{ message, context }]).slice(1)];
    }),
  );
  printTable(
    'Codecs on other shapes, of about 20 kB and 200 kB: encode plus decode, against plain JSON',
    ['Shape', 'protobuf', 'cbor', 'json', 'protobuf, 10x', 'cbor, 10x', 'json, 10x'],
    withMean(
      usual.map((row, index) => [...row, ...tenfold[index].slice(1)]),
      1,
    ),
  );
}

export function benchCodecs() {
  const kinds = messagesByKind();
  const rows = kinds.map(([kind, entries]) => [kind, entries.length, ...againstPlainJson(entries)]);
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
