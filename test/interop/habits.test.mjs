import { basename, dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { peerFile } from '../support/peers.mjs';
import { Cleanup, ROOT, run, until } from '../support/processes.mjs';
import { callText, connectClient, text } from '../support/sdk.mjs';
import { draft } from './peers/draft.mjs';
import { IMAGE, LOGO, makeGallery, NOTE, PNG, TOOLS } from './peers/gallery.mjs';

// Unedited drafts, against grpcio programs that have the habits of two public implementations.

// Debian's, which has its grpcio.
const PYTHON = '/usr/bin/python3';
const PEERS = join(ROOT, 'test/interop/peers');
const PNG_HEX = PNG.toString('hex');

const shared = new Cleanup();
afterAll(() => shared.run());

/** Drafts a mapping for `proto`, and gives the ways to pair it with the Python program `script`. */
async function pair(proto, script) {
  const stubs = shared.folder();
  const outputs = [`--python_out=${stubs}`, `--grpc_python_out=${stubs}`];
  const inputs = ['-I', dirname(proto), '-I', '/usr/include', basename(proto)];
  const { status, stderr } = run(PYTHON, ['-m', 'grpc_tools.protoc', ...outputs, ...inputs]);
  expect(status, stderr).toBe(0);
  const env = { ...process.env, PYTHONPATH: stubs, PYTHONDONTWRITEBYTECODE: '1' };
  const start = (...args) => cleanup.start(PYTHON, [join(PEERS, script), ...args], { env });
  const { clientTransport, serve } = await draft(shared, proto);
  return {
    async ourClient(era, ...args) {
      const [, port] = await start('server', ...args).said(/listening (\d+)/);
      return cleanup.closing(await connectClient(clientTransport(`grpc://127.0.0.1:${port}`), era));
    },
    async seenByTheirClient(makeServer = makeGallery) {
      const { url } = cleanup.closing(await serve('grpc://127.0.0.1:0', makeServer));
      const client = start('client', new URL(url).port);
      expect((await client.exited)[0], client.output).toBe(0);
      return JSON.parse(client.output);
    },
  };
}

/** What both Python servers offer. */
async function checkGallery(client) {
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(TOOLS);
  expect(await callText(client, 'echo', { text: 'é' })).toBe('é');
  const progress = [];
  expect(await callText(client, 'count', {}, { onprogress: (step) => progress.push(step) })).toBe('counted');
  expect(progress).toEqual([{ progress: 1 }, { progress: 2, total: 2 }]);
  expect((await client.callTool({ name: 'draw' })).content).toEqual([IMAGE]);
  expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual([NOTE.uri, LOGO.uri]);
  expect((await client.readResource({ uri: LOGO.uri })).contents).toEqual([LOGO]);
}

const ADD = { name: 'add', arguments: { terms: [1, 2.5] } };

describe("the habits of Google's proof of concept", () => {
  let peer;
  beforeAll(async () => {
    // The npm package ships the same proto.
    peer = await pair(peerFile('mcp-grpc-transport/proto/model_context_protocol/mcp.proto'), 'calls_peer.py');
  });

  test.each([
    ['legacy', '2025-11-25', -32002],
    ['legacy', '2025-06-18', -32002],
    ['modern', '2025-11-25', -32602],
  ])('our %s client works with a server that knows only %s', async (era, revision, codeOfMissing) => {
    const client = await peer.ourClient(era, revision);
    await checkGallery(client);
    const { tools } = await client.listTools();
    expect(tools.filter((tool) => 'outputSchema' in tool).map(({ name }) => name)).toEqual(['add']);
    expect((await client.callTool(ADD)).structuredContent).toEqual({ sum: 3.5 });
    expect(await client.callTool({ name: 'fail' })).toMatchObject({
      content: [{ text: 'out of ink' }, { text: 'and of paper' }],
      isError: true,
    });
    expect((await client.readResource({ uri: NOTE.uri })).contents).toEqual([NOTE]);
    await expect(client.readResource({ uri: 'memo://none' })).rejects.toMatchObject({ code: codeOfMissing });
  });

  test('its client works with our server', async () => {
    expect(await peer.seenByTheirClient()).toEqual({
      tools: TOOLS,
      echo: { content: ['é'] },
      add: { content: ['3.5'], structured: { sum: 3.5 } },
      count: { progress: [1, 2].map((step) => [step, 2]), content: ['counted'] },
      draw: { content: [PNG_HEX] },
      fail: { content: ['out of ink'], isError: true },
      noTool: 'INVALID_ARGUMENT',
      contents: [
        [NOTE.uri, NOTE.text],
        [LOGO.uri, PNG_HEX],
      ],
      noResource: expect.stringMatching(/^[A-Z_]+$/),
    });
  });

  // The real client takes any other status for an internal error. The SDK says -32602, with the URI as its data.
  test('its client is told NOT_FOUND for a missing resource', async () => {
    expect((await peer.seenByTheirClient()).noResource).toBe('NOT_FOUND');
  });
});

describe('the habits of RapidMCP', () => {
  let peer;
  beforeAll(async () => {
    peer = await pair(join(PEERS, 'session.proto'), 'session_peer.py');
  });

  test.each(['legacy', 'modern'])('our %s client works with its server', async (era) => {
    const client = await peer.ourClient(era);
    const notifications = [];
    client.fallbackNotificationHandler = ({ method, params }) => notifications.push([method, params]);
    await checkGallery(client);
    expect(await callText(client, ADD.name, ADD.arguments)).toBe('{"sum": 3.5}');
    expect(await client.callTool({ name: 'fail' })).toEqual({ ...text('out of ink'), isError: true });
    await expect(client.callTool({ name: 'none' })).rejects.toMatchObject({ code: 404 });
    expect((await client.readResource({ uri: NOTE.uri })).contents).toEqual([
      { uri: NOTE.uri, text: NOTE.text },
    ]);
    await expect(client.readResource({ uri: 'memo://none' })).rejects.toMatchObject({ code: 404 });
    expect(await client.subscribeResource({ uri: NOTE.uri })).toEqual({});
    await until(() => notifications.length >= 2);
    expect(notifications).toMatchObject([
      ['notifications/message', { level: 'info', data: 'counting' }],
      ['notifications/resources/updated', { uri: NOTE.uri }],
    ]);
  });

  test('its client works with our server', async () => {
    const subscribed = [];
    const seen = await peer.seenByTheirClient(() => {
      const gallery = makeGallery();
      gallery.server.setRequestHandler('resources/subscribe', ({ params }) => {
        subscribed.push(params.uri);
        return {};
      });
      return gallery;
    });
    expect(subscribed).toEqual([NOTE.uri]);
    expect(seen).toEqual({
      server: 'gallery',
      tools: TOOLS,
      echo: [['text', 'é']],
      add: [['text', '3.5']],
      count: [['text', 'counted']],
      draw: [['image', PNG_HEX]],
      fail: true,
      noTool: -32602,
      resources: [NOTE.uri, LOGO.uri],
      note: [['text', NOTE.text]],
      logo: [['resource', PNG_HEX]],
      noResource: expect.stringContaining('memo://none'),
      notices: [
        ['PROGRESS', { progress: 1, total: 2 }],
        ['PROGRESS', { progress: 2, total: 2 }],
        ['LOG', expect.objectContaining({ level: 'info', message: 'counting' })],
      ],
    });
  });
});
