import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { not } from '../../dist/generator/emit/typescript/conditions.js';
import { cleanup } from '../support/cleanup.mjs';
import { blocksOf } from '../support/docs.mjs';
import { blemishes, typeErrors } from '../support/generated-code.mjs';
import { cli, fixture, ROOT } from '../support/processes.mjs';

const published = (name, file) => readFileSync(join(ROOT, 'generated', name, file), 'utf8');

const USES_TYPES = `
import { Client } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { McpServer as ServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { McpServer } from '@modelcontextprotocol/server';
import { generatedSubject } from 'omcp-mapgen/harness';
import { startProxy } from 'omcp-mapgen/proxy';
import type { Codec, Message, ServerTransport, Transport } from 'omcp-mapgen/runtime';
import * as acme from './generated/acme/index.js';

const info = { name: 'a', version: '1' };
await new Client(info).connect(acme.clientTransport('tcp://a'));
await new ClientV1(info).connect(acme.clientTransport('tcp://a'));
await acme.listen('tcp://a', (transport) => new McpServer(info).connect(transport));
await acme.listen('tcp://a', (transport) => new ServerV1(info).connect(transport));
await acme.listen('tcp://a', (transport: ServerTransport) => transport.authInfo);
await startProxy({ listen: (each) => acme.listen('tcp://a', each), connect: () => acme.clientTransport('tcp://b') });
generatedSubject(acme, JSON.parse('{}'), 'tcp://a');

const transport = acme.clientTransport('tcp://a');
export const untyped: [Transport, Codec] = [transport, acme.codec];
transport.onmessage = (message: Message) => transport.send(message);
transport.onmessage = (message) => {
  if (message.method === 'acme/upload') message.params.data satisfies string;
  // @ts-expect-error: the extension has no such type
  if (message.method === 'acme/upload') message.params.data satisfies number;
  // @ts-expect-error: its params may be absent
  if (message.method === 'tools/list') message.params.cursor;
  if (message.method === 'other/method') (message.params as { size: number }).size;
};
await transport.send({ jsonrpc: '2.0', method: 'other/method', params: 7 });

interface Mine { size: number }
const decoded = acme.codec.decode(acme.codec.encode({ anything: 1 }, { from: 'client' }), { from: 'client' });
export const casts = [decoded.params as Mine, decoded.result as Mine, decoded.error as Mine, decoded.id as number];
const framed = acme.codec.fromFrame({ bytes: new Uint8Array() }, { from: 'client' });
switch (framed.method) {
  case 'resources/read':
    framed.params.uri satisfies string;
    // @ts-expect-error: a URI is a string
    framed.params.uri satisfies number;
}
`;

test("generated code is clean under the strictest settings, and its types narrow and fit the SDKs'", () => {
  const shipped = ['grpc', 'grpc-calls', 'socket', 'socket-protobuf', 'websocket-cbor'];
  const sources = (name) => readdirSync(join(ROOT, 'generated', name)).filter((file) => file.endsWith('.ts'));
  const copies = shipped.flatMap((name) =>
    sources(name).map((file) => [`generated/${name}/${file}`, published(name, file)]),
  );
  const cwd = cleanup.project({
    ...Object.fromEntries(copies),
    'acme.yaml': blocksOf('spec/language.md', 'yaml').find((yaml) => yaml.includes('acme/upload')),
    'uses-types.ts': USES_TYPES,
    'manual.ts': blocksOf('docs/library.md', 'ts').find((code) => code.includes('toolName')),
  });
  const others = ['depot', 'relay'];
  for (const name of others) cli(['init', name, '--from', fixture(`protos/${name}.proto`)], { cwd });
  expect(cli(['build', 'acme.yaml', ...others.map((name) => `${name}/mappings`)], { cwd }).status).toBe(0);

  const files = readdirSync(join(cwd, 'generated'), { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => join('generated', file));
  expect(files.flatMap((file) => blemishes(readFileSync(join(cwd, file), 'utf8')))).toEqual([]);
  expect(typeErrors(cwd, [...files, 'uses-types.ts', 'manual.ts'])).toBe('');
});

test('the search for blemishes finds each kind', () => {
  const code = '// @ts-nocheck\nlet a: any = !(!b && c) || !(x !== y) || !(b && c);';
  expect(blemishes(code)).toEqual(['// @ts-nocheck', 'any', '!(!b && c)', '!(x !== y)']);
});

test.each([
  ['!a && f(b && c)', 'a || !f(b && c)'],
  ['a !== 1 && (b || !c)', 'a === 1 || (!b && c)'],
  ['a || b', '!(a || b)'],
  ["v['a === b && !'] === ' || '", "v['a === b && !'] !== ' || '"],
])('the opposite of %s is %s', (condition, opposite) => expect(not(condition)).toBe(opposite));

test.each(['grpc', 'grpc-calls'])('the cases of an envelope in %s share their code', (name) => {
  const cases = published(name, 'mapping.json').match(/"name":"jsonrpc"/g);
  expect(published(name, 'codec.ts').match(/key === 'jsonrpc'/g).length).toBeLessThan(cases.length / 4);
});

test('no line of a transport is taken up by descriptors', () => {
  const lengths = published('grpc-calls', 'transport.ts')
    .split('\n')
    .map(({ length }) => length);
  expect(Math.max(...lengths)).toBeLessThan(120);
});
