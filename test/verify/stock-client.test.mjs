import { Client } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { expect, test } from 'vitest';
import { objectionsToAnswer } from '../../dist/runtime/harness/verify/stock-client.js';
import { catalogueFor } from '../../dist/runtime/harness/corpus.js';

const INFO = { name: 'one', version: '1' };
const CAPABILITIES = { tools: { listChanged: true }, prompts: {}, resources: {} };
const SCHEMA = { type: 'object', properties: { a: { type: 'string' } }, required: ['a'] };
const LISTS = {
  'tools/list': {
    tools: [{ name: 'a', title: 'A', inputSchema: SCHEMA, annotations: { readOnlyHint: true } }],
  },
  'prompts/list': { prompts: [{ name: 'a', arguments: [{ name: 'b', required: true }] }] },
  'resources/list': {
    resources: [{ uri: 'memo://a', name: 'a', annotations: { priority: 0.5, audience: ['user'] } }],
  },
};
const CACHEABLE = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };

const ERAS = {
  '2025-11-25': {
    client: () => new ClientV1(INFO),
    results: {
      initialize: { protocolVersion: '2025-11-25', capabilities: CAPABILITIES, serverInfo: INFO },
      ...LISTS,
    },
  },
  '2026-07-28': {
    client: () => new Client(INFO, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    results: Object.fromEntries(
      Object.entries({
        'server/discover': { supportedVersions: ['2026-07-28'], capabilities: CAPABILITIES },
        ...LISTS,
      }).map(([method, result]) => [method, { ...CACHEABLE, ...result }]),
    ),
  },
};

/** Each copy of the value in which one member or item is left out, or is something else. */
function* damaged(value) {
  for (const key of typeof value === 'object' ? Object.keys(value) : []) {
    for (const other of [undefined, null, -7, 'other', ...damaged(value[key])])
      yield JSON.parse(JSON.stringify(Object.assign(structuredClone(value), { [key]: other })));
  }
}

async function isAccepted(client, results, method) {
  const transport = {
    async start() {},
    close: async () => transport.onclose?.(),
    async send({ id, method }) {
      if (id !== undefined)
        setImmediate(() => transport.onmessage({ jsonrpc: '2.0', id, result: results[method] }));
    },
  };
  const list = {
    'tools/list': 'listTools',
    'prompts/list': 'listPrompts',
    'resources/list': 'listResources',
  }[method];
  try {
    await client.connect(transport);
    if (list) await client[list]();
    return true;
  } catch {
    return false;
  } finally {
    await client.close();
  }
}

test.each(Object.keys(ERAS))(
  "verify objects to each answer that the SDK's %s client rejects",
  async (revision) => {
    const { client, results } = ERAS[revision];
    const catalogue = catalogueFor(revision);
    const objections = (method, result) =>
      objectionsToAnswer(catalogue, method, { jsonrpc: '2.0', id: 1, result });
    const rejected = [];
    for (const [method, sound] of Object.entries(results)) {
      expect([await isAccepted(client(), results, method), objections(method, sound)]).toEqual([true, []]);
      for (const result of damaged(sound))
        if (!(await isAccepted(client(), { ...results, [method]: result }, method)))
          rejected.push([method, result]);
    }
    expect(rejected.length).toBeGreaterThan(100);
    expect(rejected.filter(([method, result]) => objections(method, result).length === 0)).toEqual([]);
  },
);
