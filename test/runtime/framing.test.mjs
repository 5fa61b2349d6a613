import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { createSplitter, framePieces } from '../../dist/runtime/bindings/socket/framing.js';
import { sshCommand } from '../../dist/runtime/bindings/socket/ssh.js';
import { damage } from '../../dist/runtime/harness/mutate.js';
import { Random } from '../../dist/runtime/harness/random.js';
import { cleanup } from '../support/cleanup.mjs';
import { fuzz, FUZZ_TIMEOUT } from '../support/fuzz.mjs';
import { until } from '../support/processes.mjs';
import { echoing, load, request } from '../support/wires.mjs';

const LIMIT = 40;
const TEXTS = ['{"a":"ü漢🦉\u2028"}', 'x'.repeat(LIMIT), 'y'.repeat(LIMIT + 9), '{}'];
const streamOf = (framing) => Buffer.concat(TEXTS.flatMap((text) => framePieces(framing, Buffer.from(text))));

function split(framing, chunks) {
  const seen = [];
  const splitter = createSplitter(
    framing,
    { receive: (bytes) => seen.push(Buffer.from(bytes).toString()), reject: ({ kind }) => seen.push(kind) },
    LIMIT,
  );
  for (const chunk of chunks) splitter.push(chunk);
  splitter.end();
  return seen;
}

test.each(['lines', 'length-prefix'])(
  '%s: a stream cut at any offsets gives the same frames, and a cut-off frame is an error',
  (framing) => {
    const stream = streamOf(framing);
    const expected = TEXTS.with(2, 'too-large');
    for (let at = 0; at <= stream.length; at++)
      expect(split(framing, [stream.subarray(0, at), stream.subarray(at)])).toEqual(expected);
    expect(
      split(
        framing,
        [...stream].map((byte) => Buffer.of(byte)),
      ),
    ).toEqual(expected);
    expect(split(framing, [stream.subarray(0, -1)])).toEqual(expected.with(3, 'malformed'));
  },
);

test('a damaged stream gives the same however it is cut', { timeout: FUZZ_TIMEOUT }, () =>
  fuzz(500, (seed) => {
    const random = new Random(seed);
    const framing = random.pick(['lines', 'length-prefix']);
    const stream = Buffer.from(damage(streamOf(framing), random));
    const chunks = [];
    for (let at = 0; at < stream.length; at += chunks.at(-1).length)
      chunks.push(stream.subarray(at, at + 1 + random.below(30)));
    expect(split(framing, chunks)).toEqual(split(framing, [stream]));
  }),
);

async function rawSocket(wire) {
  const { url } = cleanup.closing(
    await (await load(wire)).listen('tcp://127.0.0.1:0', echoing, { drainMs: 10 }),
  );
  const socket = connect(new URL(url).port, '127.0.0.1');
  cleanup.add(() => socket.destroy());
  return socket;
}

test('a declared length of 4 GiB is refused without waiting for it', async () => {
  const socket = await rawSocket('socket-protobuf');
  socket.write(Buffer.from([0xff, 0xff, 0xff, 0xff]));
  const [bytes] = await once(socket, 'data');
  expect(
    (await load('socket-protobuf')).codec.decode(bytes.subarray(4), { from: 'server' }).error.message,
  ).toMatch(/4294967295 bytes, over the limit/);
});

test('an undecodable message, and an id that the SDK would round, are answered, and the stream lives on', async () => {
  const socket = await rawSocket('socket');
  let text = '';
  socket.on('data', (chunk) => (text += chunk));
  socket.write(
    `\ufeff{"id":7,"method":"a","params":{,}}\r\n\nnoise\n{"id":9007199254740993,"method":"a"}\n${JSON.stringify(request(8))}\n`,
  );
  await until(() => text.includes('"id":8'));
  expect(text.trim().split('\n')).toEqual(
    [
      /"id":7,.*-32600/,
      /^\{"jsonrpc":"2.0","error":\{"code":-32700/,
      /"id":9007199254740993,.*exactIntegers/,
      /"result"/,
    ].map((each) => expect.stringMatching(each)),
  );
});

test('no part of an ssh address can become an option or a command', () => {
  expect(sshCommand('ssh://me@host.example:2222').args).toEqual([
    '-T',
    '-l',
    'me',
    '-p',
    '2222',
    '-s',
    '--',
    'host.example',
    'mcp',
  ]);
  for (const rest of [
    '-oProxyCommand=id',
    '-l@host',
    '$(id)@host',
    'host;id',
    'host/-x',
    'host/a b',
    '%2Dx',
    'me:secret@host',
    'host\n',
  ]) {
    expect(() => sshCommand(`ssh://${rest}`)).toThrow(/is not an address/);
  }
});
