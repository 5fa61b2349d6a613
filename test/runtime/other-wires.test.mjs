import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { status } from '@grpc/grpc-js';
import { build, loadMapping } from 'omcp-mapgen';
import { codecChecks, formatReport, runChecks } from 'omcp-mapgen/harness';
import { describe, expect, test } from 'vitest';
import { emitVectors, vectorsOf } from '../../dist/generator/emit/vectors/index.js';
import { cleanup } from '../support/cleanup.mjs';
import { metadataOf, plainClient, plainServer, streaming } from '../support/plain-grpc.mjs';
import { until } from '../support/processes.mjs';
import { request, watch } from '../support/wires.mjs';

// Each rule for what other people's wires do, with a plain gRPC peer at the other end.

const proto = (rpcs, messages) =>
  `syntax = "proto3"; import "google/protobuf/struct.proto"; service Mcp { ${rpcs} } ${messages}`;

function folderWith(text, { methods, ...rules }) {
  const mapping = {
    name: 'other',
    mcp: '2025-11-25',
    encoding: { protobuf: 'other.proto' },
    binding: 'grpc-calls',
    zero: 'absent',
    refuse: { '**': 'no field' },
    methods: { ...methods, '*': { refuse: 'not offered' } },
    ...rules,
  };
  return join(
    cleanup.folder({ 'other.proto': text, 'mapping.yaml': JSON.stringify(mapping) }),
    'mapping.yaml',
  );
}

const certified = new Set();

/** Loads a mapping, and holds its codec to the interpreter, unless the same one has been. */
async function checked(path) {
  const loaded = await loadMapping(path);
  const { codec, plan } = loaded;
  const key = JSON.stringify(plan);
  if (!certified.has(key)) {
    const vectors = emitVectors(vectorsOf(plan));
    const report = await runChecks(codecChecks({ codec, mapping: plan, vectors, rounds: 1 }));
    expect(report.passed, formatReport(report)).toBe(true);
  }
  certified.add(key);
  return loaded;
}

/** Our client end against a plain server. `ask` gives every message that arrives, up to the answer. */
async function ourClient(text, rules, handlers, theirText = text) {
  const { clientTransport } = await (await checked(folderWith(text, rules))).transport();
  const losses = [];
  const transport = clientTransport(await plainServer(theirText, handlers), {
    onLoss: (loss) => losses.push(loss),
  });
  const { messages } = await watch(cleanup.closing(transport));
  async function ask(method, params) {
    await transport.send(request('a', method, params));
    await until(() => messages.some(({ id }) => id === 'a'));
    return messages.splice(0).map(({ result, error, params }) => result ?? error ?? params);
  }
  return { ask, losses, messages };
}

/** A plain client against our server end. `answer` gets each request, and a way to notify about it. */
async function ourServer(text, rules, answer) {
  const { listen } = await (await checked(folderWith(text, rules))).transport();
  const listener = await listen('grpc://127.0.0.1:0', (transport) => {
    transport.onmessage = async ({ id, method, params }) => {
      if (id === undefined) return;
      const notify = (name, about) =>
        transport.send({ jsonrpc: '2.0', method: name, params: about }, { relatedRequestId: id });
      const hello = {
        protocolVersion: '2025-11-25',
        capabilities: {},
        serverInfo: { name: 's', version: '1' },
      };
      const result = method === 'initialize' ? hello : await answer(params ?? {}, notify);
      await transport.send({ jsonrpc: '2.0', id, result });
    };
    return transport.start();
  });
  return plainClient(text, cleanup.closing(listener).url);
}

const unary = (client, rpc, ...args) => promisify(client[rpc]).call(client, ...args);
const words = (...texts) => ({ content: texts.map((text) => ({ type: 'text', text })) });

const CALL = 'message Call { string name = 1; } message TextContent { string text = 1; }';
const DONE = 'message Done { repeated TextContent content = 1; }';
const CALL_RULES = { methods: { 'tools/call': { rpc: 'CallTool' } } };
const TOOLS =
  'message Query {} message Tool { string name = 1; google.protobuf.Struct input_schema = 2; google.protobuf.Struct output_schema = 3; }';
const SCHEMA = { fields: { type: { stringValue: 'object' } } };
const tool = (name) => ({ name, inputSchema: { type: 'object' } });

describe('metadata', () => {
  const text = proto('rpc CallTool(Call) returns (Done);', CALL + DONE);
  const rules = {
    metadata: {
      'x-team': { const: 'tides' },
      'x-session': { from: 'server' },
      'x-version': { from: 'revision' },
    },
    methods: { 'tools/call': { rpc: 'CallTool', metadata: { mcp_tool: 'name' } } },
  };

  test('has the revision, constants and members, and echoes what the server issued', async () => {
    const seen = [];
    const { ask } = await ourClient(text, rules, {
      CallTool(call, reply) {
        seen.push(call.metadata.getMap());
        call.sendMetadata(metadataOf({ 'x-session': 's1' }));
        reply(null, {});
      },
    });
    await ask('tools/call', { name: 'a' });
    await ask('tools/call', { name: 'b' });
    const always = { 'mcp-protocol-version': '2025-11-25', 'x-version': '2025-11-25', 'x-team': 'tides' };
    expect(seen).toMatchObject([
      { ...always, mcp_tool: 'a' },
      { ...always, mcp_tool: 'b', 'x-session': 's1' },
    ]);
    expect(seen[0]).not.toHaveProperty('x-session');
  });

  test('may be left out by a peer, but may not disagree with the body', async () => {
    const client = await ourServer(text, rules, ({ name }) => words(name));
    expect(await unary(client, 'CallTool', { name: 'a' })).toEqual({ content: [{ text: 'a' }] });
    await expect(unary(client, 'CallTool', { name: 'a' }, metadataOf({ mcp_tool: 'b' }))).rejects.toThrow(
      'mcp_tool disagrees',
    );
  });
});

describe('a response stream', () => {
  const text = proto(
    'rpc CallTool(Call) returns (stream Update);',
    `message Call { string name = 1; google.protobuf.Struct meta = 2; string token = 3; } message TextContent { string text = 1; }
    message Progress { string progress_token = 1; float progress = 2; } message Log { string level = 1; string data = 2; }
    message Update { Progress progress = 1; repeated TextContent content = 2; string task_id = 3; Log log = 4; }`,
  );
  const rules = (join) => ({
    progressTokens: 'numbered',
    methods: { 'tools/call': { rpc: 'CallTool', join } },
    messages: {
      Call: { fields: { token: { json: '_meta.progressToken', as: 'decimal' } } },
      Progress: { fields: { progress_token: { as: 'decimal' }, progress: { as: 'rounded' } } },
      Log: { fields: { data: { as: 'text-or-json' } } },
      Update: {
        fields: {
          progress: { notification: 'notifications/progress' },
          log: { notification: 'notifications/message' },
          task_id: { drop: 'bookkeeping' },
        },
      },
    },
  });
  const CallTool = streaming(({ token }) => [
    { task_id: 't' },
    { progress: { progress_token: token, progress: 0.5 } },
    { content: [{ text: 'a' }], log: { level: 'info', data: 'half way' } },
    { content: [{ text: 'b' }] },
  ]);

  test.each([
    ['append', words('a', 'b')],
    ['concat', words('ab')],
    ['last', words('b')],
  ])('gives progress, logs and one result joined by %s', async (join, result) => {
    const { ask } = await ourClient(text, rules(join), { CallTool });
    for (const progressToken of [7, '7', 'seven']) {
      expect(await ask('tools/call', { name: 'a', _meta: { progressToken } })).toEqual([
        { progressToken, progress: 0.5 },
        { level: 'info', data: 'half way' },
        result,
      ]);
    }
  });

  test("gives a peer's own token back, and the rest of `_meta` stays in its Struct", async () => {
    const client = await ourServer(text, rules('append'), async ({ _meta }, notify) => {
      await notify('notifications/progress', { progressToken: _meta.progressToken, progress: 1 / 3 });
      return words(_meta.trace);
    });
    const call = { name: 'a', token: 'f81d-4fae', meta: { fields: { trace: { stringValue: 'x' } } } };
    expect(await client.CallTool(call).toArray()).toEqual([
      { progress: { progress_token: 'f81d-4fae', progress: expect.closeTo(1 / 3, 6) } },
      { content: [{ text: 'x' }] },
    ]);
  });

  test('may open with progress where a path starts at `result`', async () => {
    const own = rules(undefined);
    own.messages.Update.fields.content = { json: 'result.content' };
    const { ask } = await ourClient(text, own, {
      CallTool: streaming(({ token }) => [
        { progress: { progress_token: token, progress: 1 } },
        { content: [{ text: 'a' }] },
      ]),
    });
    expect(await ask('tools/call', { name: 'a', _meta: { progressToken: 1 } })).toEqual([
      { progressToken: 1, progress: 1 },
      words('a'),
    ]);
  });
});

describe('a list', () => {
  const listing = (more) => ({ methods: { 'tools/list': { rpc: 'ListTools', ...more } } });
  const paged = proto(
    'rpc ListTools(Query) returns (Page);',
    `${TOOLS} message Page { repeated Tool tools = 1; }`,
  );
  const pages = ({ cursor = '0' }) => ({
    tools: [tool(cursor)],
    ...(cursor < '2' && { nextCursor: String(+cursor + 1) }),
  });

  test('can be streamed one item at a time, in both directions', async () => {
    const text = proto('rpc ListTools(Query) returns (stream Tool);', TOOLS);
    const items = ['a', 'b'].map((name) => ({ name, input_schema: SCHEMA }));
    for (const sent of [items, []]) {
      const tools = sent.map(({ name }) => tool(name));
      const { ask } = await ourClient(text, listing({ each: 'tools' }), { ListTools: streaming(() => sent) });
      expect(await ask('tools/list')).toEqual([{ tools }]);
      const client = await ourServer(text, listing({ each: 'tools' }), () => ({ tools }));
      expect(await client.ListTools({}).toArray()).toEqual(sent);
    }
  });

  test('without a cursor is gathered from its pages, up to the limit', async () => {
    const { tools } = await unary(await ourServer(paged, listing(), pages), 'ListTools', {});
    expect(tools.map(({ name }) => name)).toEqual(['0', '1', '2']);
    await expect(
      unary(await ourServer(paged, listing({ maxPages: 2 }), pages), 'ListTools', {}),
    ).rejects.toThrow(/2 pages/);
  });

  test('has no output schema where the peer wrote an empty one', async () => {
    const rules = { ...listing(), messages: { Tool: { fields: { output_schema: { zero: 'absent' } } } } };
    const { ask } = await ourClient(paged, rules, {
      ListTools: (_, reply) =>
        reply(null, { tools: [{ name: 'a', input_schema: SCHEMA, output_schema: {} }] }),
    });
    expect(await ask('tools/list')).toEqual([{ tools: [tool('a')] }]);
  });
});

describe('a field of a shared message', () => {
  const text = proto(
    'rpc CallTool(Call) returns (Done); rpc CancelTask(Cancel) returns (Cancelled);',
    `${CALL} message Common { string task_id = 1; } message Done { repeated TextContent content = 1; Common common = 2; }
    message Cancel { string task_id = 1; } message Cancelled { Common common = 1; }`,
  );
  const rules = (elsewhere) => ({
    methods: { 'tools/call': { rpc: 'CallTool' }, 'tasks/cancel': { rpc: 'CancelTask' } },
    messages: {
      '*': { fields: { common: { json: '.' } } },
      ...(elsewhere && { Common: { fields: { task_id: { elsewhere } } } }),
    },
  });
  const handlers = {
    CallTool: (_, reply) => reply(null, { content: [{ text: 'a' }], common: { task_id: 't' } }),
  };

  test('needs a fate in each RPC before the mapping builds, and is refused by name until then', async () => {
    const { diagnostics } = await build({ mappings: [folderWith(text, rules())], out: cleanup.folder() });
    expect(diagnostics.map(({ code, severity }) => [code, severity])).toEqual([['shared-field', 'error']]);
    const [error] = await (await ourClient(text, rules(), handlers)).ask('tools/call', { name: 'a' });
    expect(error.message).toContain('task_id');
  });

  test('can be dropped where it carries nothing', async () => {
    const { ask, losses } = await ourClient(text, rules({ drop: 'only for tasks' }), handlers);
    expect(await ask('tools/call', { name: 'a' })).toEqual([words('a')]);
    expect(losses).toMatchObject([{ reason: 'only for tasks' }]);
  });
});

describe("a peer's newer proto", () => {
  const versioned = (field, role) =>
    proto(
      'rpc ListResources(Query) returns (Page);',
      `message Query {} message Page { repeated Resource resources = 1; } enum Role { ROLE_UNKNOWN = 0; ROLE_USER = 1; ROLE_ASSISTANT = 2; ${role} }
      message Resource { string uri = 1; string name = 2; Annotations annotations = 3; ${field} } message Annotations { repeated Role audience = 1; }`,
    );
  async function list(unknownFields, resource) {
    const rules = { unknownFields, methods: { 'resources/list': { rpc: 'ListResources' } } };
    const handlers = {
      ListResources: (_, reply) => reply(null, { resources: [{ uri: 'a:b', name: 'b', ...resource }] }),
    };
    const { ask, losses } = await ourClient(
      versioned('', ''),
      rules,
      handlers,
      versioned('string owner = 9;', 'ROLE_SYSTEM = 3;'),
    );
    return { answer: (await ask('resources/list'))[0], losses };
  }

  test('may have one more field, as a reported loss', async () => {
    const { answer, losses } = await list('drop', { owner: 'me' });
    expect([answer, losses.length]).toEqual([{ resources: [{ uri: 'a:b', name: 'b' }] }, 1]);
    expect((await list('refuse', { owner: 'me' })).answer.message).toMatch(/Resource.*field 9/);
  });

  test('may have one more enum value, which is never read as another', async () => {
    const { answer, losses } = await list('drop', {
      annotations: { audience: ['ROLE_SYSTEM', 'ROLE_USER'] },
    });
    expect([answer.resources, losses.length]).toEqual([[{ uri: 'a:b', name: 'b', annotations: {} }], 1]);
  });
});

describe('a read', () => {
  const text = proto(
    'rpc ReadResource(Read) returns (Found);',
    'message Read { string uri = 1; } message Found { repeated Item contents = 1; } message Item { string uri = 1; string text = 2; bytes blob = 3; }',
  );
  const rules = (as) => ({
    mcp: ['2025-11-25', '2026-07-28'],
    drop: { '**._meta': 'no field' },
    methods: { 'resources/read': { rpc: 'ReadResource', fromRequest: { 'contents.*.uri': 'uri' } } },
    messages: { Item: { fields: { blob: { as } } } },
  });
  const PNG = 'iVBORw0KGgo=';

  test.each([
    ['base64', Buffer.from(PNG, 'base64')],
    ['text', Buffer.from(PNG)],
    ['base64-or-text', Buffer.from(PNG, 'base64')],
    ['base64-or-text', Buffer.from(PNG)],
  ])('takes its URI from the request, and its blob as %s', async (as, blob) => {
    const { ask } = await ourClient(text, rules(as), {
      ReadResource: (_, reply) => reply(null, { contents: [{ blob }] }),
    });
    expect(await ask('resources/read', { uri: 'a:b' })).toEqual([{ contents: [{ uri: 'a:b', blob: PNG }] }]);
  });

  test("that is not found has its revision's code", async () => {
    const { ask } = await ourClient(text, rules('base64'), {
      ReadResource: (_, reply) => reply({ code: status.NOT_FOUND }),
    });
    const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
    const answers = [
      await ask('resources/read', { uri: 'a:b' }),
      await ask('resources/read', { uri: 'a:b', _meta }),
    ];
    expect(answers.map(([{ code }]) => code)).toEqual([-32002, -32602]);
  });
});

describe('a tool that speaks in strings', () => {
  const text = proto(
    'rpc CallTool(Call) returns (Said);',
    'message Call { string name = 1; map<string, string> arguments = 2; } message Said { bool success = 1; string output = 2; string error = 3; }',
  );
  const rules = {
    ...CALL_RULES,
    drop: { 'CallToolResult.structuredContent': 'no field' },
    messages: {
      Call: { fields: { arguments: { as: 'text-or-json' } } },
      Said: {
        supply: { 'error.code': -32603 },
        refuse: { content: 'one text only' },
        fields: {
          success: { json: 'isError', as: 'negated', zero: 'value' },
          output: { json: 'content', as: 'text-block' },
          error: { json: 'error.message' },
        },
      },
    },
  };

  test('gets plain strings, and its flag and its error arrive as MCP has them', async () => {
    const { ask } = await ourClient(text, rules, {
      CallTool: ({ request: { name, arguments: args } }, reply) =>
        reply(
          null,
          {
            ok: { success: true, output: JSON.stringify(args) },
            failed: { output: 'no' },
            broken: { error: 'gone' },
          }[name],
        ),
    });
    const [{ content, isError }] = await ask('tools/call', {
      name: 'ok',
      arguments: { a: 'hi', b: 2, c: '2', d: [null] },
    });
    expect([JSON.parse(content[0].text), isError]).toEqual([
      { a: 'hi', b: '2', c: '"2"', d: '[null]' },
      false,
    ]);
    expect(await ask('tools/call', { name: 'failed' })).toEqual([{ ...words('no'), isError: true }]);
    expect(await ask('tools/call', { name: 'broken' })).toEqual([{ ...words('gone'), isError: true }]);
  });

  test('is given structured content as text, if that is all that there is', async () => {
    const client = await ourServer(text, rules, (params) => ({
      content: [],
      structuredContent: params.arguments,
    }));
    expect(await unary(client, 'CallTool', { name: 'a', arguments: { a: 'hi', b: '2' } })).toEqual({
      success: true,
      output: '{"a":"hi","b":2}',
    });
  });
});

describe('a stream without tokens, on which a subscription is never answered', () => {
  const text = proto(
    'rpc Open(stream Up) returns (stream Down);',
    `${CALL} ${DONE} message Watch { string uri = 1; } message Fault { sint64 code = 1; string message = 2; }
    message Up { uint64 id = 1; oneof body { Call call = 2; Watch watch = 3; } }
    message Down { uint64 id = 1; oneof body { Done done = 2; string progress = 3; string log = 4; Fault error = 5; } }`,
  );
  const rules = {
    binding: 'grpc',
    ids: 'numbered',
    progressTokens: 'implied',
    methods: {
      'resources/subscribe': { unanswered: true },
      'notifications/progress': { nullIsAbsent: ['total'] },
      'notifications/message': { alias: { data: 'message' } },
    },
    messages: {
      Up: { fields: { call: { request: 'tools/call' }, watch: { request: 'resources/subscribe' } } },
      Down: {
        fields: {
          id: { json: 'id', related: 'id' },
          done: { result: 'tools/call' },
          progress: { notification: 'notifications/progress' },
          log: { notification: 'notifications/message' },
        },
      },
    },
  };

  test('gives our client valid progress and logs, and an answer of its own', async () => {
    const received = [];
    const { ask } = await ourClient(text, rules, {
      Open(stream) {
        stream.on('data', ({ id, ...body }) => {
          received.push({ hasId: id !== undefined, ...body });
          if (!body.call) return;
          stream.write({ progress: '{"progress":1,"total":null}' });
          stream.write({ log: '{"level":"info","message":"hi"}' });
          stream.write({ id, done: {} });
        });
        stream.on('end', () => stream.end());
      },
    });
    expect(await ask('resources/subscribe', { uri: 'a:b' })).toEqual([{}]);
    expect(await ask('tools/call', { name: 'a', _meta: { progressToken: 'p' } })).toEqual([
      { progressToken: 'p', progress: 1 },
      { level: 'info', data: 'hi' },
      words(),
    ]);
    expect(received).toEqual([
      { hasId: false, watch: { uri: 'a:b' } },
      { hasId: true, call: { name: 'a' } },
    ]);
  });

  test('lets our server report progress about a request, and keeps its answer to the subscription off the wire', async () => {
    const asked = [];
    const client = await ourServer(text, rules, async (params, notify) => {
      asked.push(params.uri ?? params.name);
      if (params.uri) return {};
      await notify('notifications/progress', { progressToken: params._meta.progressToken, progress: 1 });
      return words('a');
    });
    const stream = client.Open();
    const frames = [];
    stream.on('data', (frame) => frames.push(frame));
    stream.write({ watch: { uri: 'a:b' } });
    stream.write({ id: 9, call: { name: 'a' } });
    await until(() => frames.length === 2);
    stream.end();
    await once(stream, 'end');
    expect([asked, frames]).toEqual([
      ['a:b', 'a'],
      [
        { id: 9, progress: '{"progress":1}' },
        { id: 9, done: { content: [{ text: 'a' }] } },
      ],
    ]);
  });
});
