import { readFileSync } from 'node:fs';
import { codec } from 'omcp-mapgen/transports/grpc';
import { expect, test } from 'vitest';
import { difference, visit } from '../../dist/runtime/json-value.js';
import { cli } from '../support/processes.mjs';
import { parseLines, readRecording, recordingPaths } from '../support/recordings.mjs';
import { loadReflection } from '../support/reflection.mjs';
import { STREAM_WIRES, WIRES } from '../support/wires.mjs';

const ordinary = recordingPaths().filter((path) => !path.endsWith('edge-cases.jsonl'));

test.each([...WIRES, 'nats'])('%s: every recording comes back equal through encode | decode', (name) => {
  const input = recordingPaths()
    .map((path) => readFileSync(path, 'utf8'))
    .join('');
  const decoded = cli(['decode', name], { input: cli(['encode', name], { input }).stdout });
  expect(
    difference(
      parseLines(input).map(({ from, message }) => ({ from, message })),
      parseLines(decoded.stdout),
    ),
  ).toBeUndefined();
});

test.each([...STREAM_WIRES, 'nats'])('%s: every recording verifies', (name) => {
  expect(cli(['verify', name, ...recordingPaths()]).status).toBe(0);
});

test('grpc-calls refuses only what a server says outside a call, and its requests', () => {
  const { recordings } = JSON.parse(
    cli(['verify', 'grpc-calls', ...recordingPaths(), '--format', 'json']).stdout,
  );
  const problems = recordings.flatMap(({ findings }) => findings.map(({ message }) => message));
  const stateless =
    /^refused: (no call is open|a stateless wire cannot carry|it answers a request that is refused)/;
  expect(problems.length).toBeGreaterThan(0);
  expect(problems.filter((message) => !stateless.test(message))).toEqual([]);
  expect(recordings.filter(({ fates }) => fates.changed > 0)).toEqual([]);
});

test('at least 98% go typed on grpc', () => {
  const routes = ordinary
    .flatMap((path) => readRecording(path))
    .map(({ message, context }) => codec.toFrame(message, context).route);
  expect(routes.filter((route) => route === 'typed').length / routes.length).toBeGreaterThanOrEqual(0.98);
});

const plain = (name) =>
  String(name)
    .replace(/.*\/|_/g, '')
    .toLowerCase();

/** Each scalar, under the name of the member or field that holds it. */
function scalars(root, spell) {
  const found = [];
  visit(root, (value, path) => {
    if (typeof value !== 'object' || value === null)
      found.push(
        ...spell(
          path.findLast((key) => typeof key === 'string'),
          value,
          path,
        ),
      );
  });
  return found;
}

test('protobufjs reflection reads the same values from the bytes', () => {
  const Frame = loadReflection('grpc', 'omcp/v1/mcp.proto').lookupType('omcp.v1.Frame');
  const named = (name, value) => [`${plain(name)}=${plain(value)}`];
  for (const { message, context } of ordinary.flatMap((path) => readRecording(path, JSON.parse))) {
    const wire = Frame.toObject(Frame.decode(codec.encode(message, context)), {
      longs: Number,
      enums: String,
      bytes: String,
    });
    const onWire = new Set(
      scalars(wire, (name, value, path) => {
        if (path.at(-2)?.endsWith?.('id') || path.at(-2) === 'progress_token')
          return named(path.at(-2), value);
        // An enum's value ends in the JSON string, and a string may be JSON text.
        const endings =
          String(value).split('_').length < 8
            ? String(value)
                .split('_')
                .map((_, index, words) => words.slice(index).join(''))
            : [];
        let inner = [];
        try {
          inner = scalars({ [name]: JSON.parse(value) }, named);
        } catch {
          // Ordinary text.
        }
        return [value, ...endings]
          .flatMap((each) => named(name === 'content_list' ? 'content' : name, each))
          .concat(inner);
      }),
    );
    // Which arm is set says these, and a zero need not be written.
    const isImplied = (name, value) =>
      ['jsonrpc', 'method', 'type', 'mode'].includes(name) ||
      value === 'input_required' ||
      value === '' ||
      value === 0;
    expect(
      scalars(message, (name, value) => (isImplied(name, value) ? [] : named(name, value))).filter(
        (fact) => !onWire.has(fact),
      ),
    ).toEqual([]);
  }
});
