import { describe, test } from 'vitest';
import { callsServer, streamServer } from '../support/handmade/grpc-servers.mjs';
import { socketServer, websocketServer } from '../support/handmade/json-servers.mjs';
import { LARGE_LIMIT, LIMIT } from '../support/handmade/mcp.mjs';
import { detailsOf, outcomesOf } from '../support/verify.mjs';

const SERVERS = {
  'grpc-calls': callsServer,
  grpc: streamServer,
  websocket: websocketServer,
  socket: socketServer,
};

const RULES = {
  ids: /^Ids: an answer has the id/,
  oneAnswer: /^Lifecycle: a request gets one answer/,
  notification: /^Lifecycle: a notification gets no answer/,
  strayAnswer: /^Lifecycle: an answer to no request/,
  many: /^Lifecycle: each of many requests/,
  opens: /^Lifecycle: a \S+ client can open/,
  unknownMethod: /^Lifecycle: a request for an unknown method/,
  readsEmbedded: /^Fallback: a reader takes/,
  embedsLast: /^Fallback: a writer embeds only/,
  spelling: /^The encoding: a reader takes every spelling/,
  unreadable: /: a frame that cannot be read is refused/,
  ambiguous: /: a frame with two readings is refused/,
  withinLimits: /^Limits: a frame within the limits/,
  depth: /^Limits: a message that is too deep/,
  size: /^Limits: a frame that is too large/,
  batch: /^Limits: the items of a batch/,
  ownRpc: /^Connecting: a call holds one request/,
  metadata: /^Metadata: /,
  status: /^Errors as status: /,
  handshake: /^Connecting: the server selects the subprotocol/,
  otherType: /^Framing: a message of the other type/,
  cuts: /^Framing: frames are found however/,
  serverFrames: /^Framing: the server sends only well-formed/,
  halfClose: /^Shutdown: after a half-close/,
  close: /^Shutdown: a close with 1000/,
  bystander: /^Shutdown: a client that goes away/,
  stockClient: /^Lifecycle: a stock 2025-11-25 client/,
  modernClient: /^Lifecycle: a stock 2026-07-28 client/,
};

/** By fault: what the report must say, and every rule that the fault breaks. */
const FAULTS = {
  'grpc-calls': {
    'answers with the id 424242': [/expected 0, but got 424242/, 'ids'],
    'refuses no malformed frame': [
      /cut short: it was served/,
      'readsEmbedded',
      'ownRpc',
      'unreadable',
      'ambiguous',
      'depth',
    ],
    'refuses only what protobufjs does': [/twice over: it was served/, 'unreadable', 'ambiguous', 'depth'],
    'ignores embedded': [
      /resources\/read, embedded: typed it gets/,
      'readsEmbedded',
      'ownRpc',
      'unreadable',
      'ambiguous',
    ],
    'lets its handler crash at a bad frame': [
      /handler's failure: the status UNKNOWN/,
      'ownRpc',
      'unreadable',
      'ambiguous',
      'depth',
    ],
    'serves any method in any RPC': [/prompts\/list, embedded in a call of ListTools/, 'ownRpc'],
    'ignores metadata': [/mcp-method that disagrees with the body: expected the error -32020/, 'metadata'],
    'does not unwrap base64 metadata': [/=\?base64\?.*which agrees with the body.*-32020/, 'metadata'],
    'ignores base64 metadata': [/=\?base64\?.*which disagrees with the body/, 'metadata'],
    'takes an id beside embedded': [/first typed field beside the embedded form: it was served/, 'ambiguous'],
    'gives an unknown method NOT_FOUND': [/-32601, but got the status NOT_FOUND/, 'unknownMethod'],
    'gives a missing resource UNAVAILABLE': [/UNAVAILABLE.* tells a client that the wire failed/, 'status'],
    'fails a notification': [/must end with OK, but ended with INTERNAL/, 'notification'],
    'answers twice': [
      /a second answer on Ping/,
      'oneAnswer',
      'many',
      'readsEmbedded',
      'embedsLast',
      'status',
      'serverFrames',
      'stockClient',
    ],
    'has no limit on size': [/just over 65536 bytes: it was served/, 'size'],
  },
  grpc: {
    'skips unknown fields': [/a field that the schema does not have: it was served/, 'ambiguous'],
    "refuses a deployer's field": [/a deployer's field: its usual form gets a result/, 'spelling'],
    'takes an id beside embedded': [/first typed field beside the embedded form: it was served/, 'ambiguous'],
    'answers an answer': [/an answer to no request: it was answered/, 'strayAnswer'],
    'loses embedded params': [/resources\/read, embedded/, 'readsEmbedded'],
    'embeds every answer': [/came embedded, but it fits/, 'embedsLast'],
    'dies at a bad frame': [
      /ended with the status INTERNAL/,
      'unreadable',
      'ambiguous',
      'depth',
      'size',
      'batch',
    ],
    'has a gRPC limit below that on frames': [/RESOURCE_EXHAUSTED/, 'withinLimits', 'size'],
    'ends a half-closed call with CANCELLED': [
      /expected the status OK, but got the status CANCELLED/,
      'halfClose',
    ],
    'answers twice': [/a second answer came/, 'oneAnswer'],
  },
  websocket: {
    'selects no subprotocol': [/must select the subprotocol mcp, but selected none/, 'opens', 'handshake'],
    'takes any Origin': [/expected the HTTP status 403, but got 101/, 'handshake'],
    'sends binary messages': [/a binary message came/, 'serverFrames', 'stockClient'],
    'closes with 1000 at a binary message': [
      /expected the close code 1003, but got the close code 1000/,
      'otherType',
    ],
    'closes just over the limit': [/the close code 1009/, 'size'],
    'does not return a close': [/expected the close code 1000, but got the close code 1006/, 'close'],
    'refuses with the id null': [
      /or no id, but has null/,
      'unreadable',
      'ambiguous',
      'depth',
      'size',
      'batch',
    ],
    'refuses with -32603': [
      /handler's failure: the error \{"code":-32603/,
      'unreadable',
      'ambiguous',
      'depth',
      'size',
      'batch',
    ],
    'answers a batch in one frame': [/not one by one/, 'batch'],
  },
  socket: {
    'takes the id 0 for none': [/the id 0 at \$\.id: expected 0, but got nothing/, 'ids'],
    'speaks 2026 without ttlMs': [/server\/discover at \$\.result\.ttlMs/, 'modernClient'],
    'answers notifications': [/a notification: it was answered/, 'notification'],
    'sends a result and an error': [/this has both/, 'oneAnswer', 'stockClient'],
    'sends "error": null beside a result': [
      /the answer to initialize at \$: .* this has both/,
      'oneAnswer',
      'stockClient',
    ],
    'opens with neither a result nor an error': [
      /the answer to initialize at \$: .* this has neither/,
      'oneAnswer',
      'opens',
    ],
    'answers an answer': [/an answer to no request: it was answered/, 'strayAnswer'],
    'cuts ids at 32 characters': [/3301", but got "3F25/, 'ids'],
    'cuts ids at 255 characters': [/the id "ü🦉ü🦉/, 'ids'],
    'takes only two items of a batch': [/an item that gets a result alone gets the error/, 'batch'],
    'stops short of a large limit': [
      /^a frame of just under 6291456 bytes: it is within the limit/,
      'withinLimits',
    ],
    'mixes up answers in flight': [/as request \d+ of 48 in flight: alone it gets/, 'many'],
    'takes a member twice': [/two members of one name: it was served/, 'ambiguous'],
    'has no limit on depth': [/257 levels: it was served/, 'depth'],
    'stops at 100 levels': [/256 levels: it is within the limit/, 'withinLimits'],
    'answers blank lines': [/blank lines/, 'cuts'],
    'drops what it owes at a half-close': [/still owed \d of 8 answers/, 'halfClose'],
    'dies with a client': [/after another client went away/, 'bystander'],
    'lists a tool whose schema has no type': [/at \$\.result\.tools\[0\]\.inputSchema\.type/, 'stockClient'],
  },
};

async function examine(wire, fault) {
  const server = await SERVERS[wire](fault);
  return outcomesOf(wire, server.url, fault === 'stops short of a large limit' ? LARGE_LIMIT : LIMIT).finally(
    server.close,
  );
}

const ruleOf = ({ name }) => Object.keys(RULES).find((rule) => RULES[rule].test(name)) ?? name;

describe.for(Object.keys(SERVERS))('a hand-made %s server', (wire) => {
  test.concurrent(
    'passes with no fault, and is told why each other check was skipped',
    async ({ expect }) => {
      const outcomes = await examine(wire);
      expect(detailsOf(outcomes)).toBe('');
      expect(
        outcomes.filter(({ status }) => status !== 'passed').map(({ name, note }) => `${name} (${note})`),
      ).toEqual(
        [
          /a 2026-07-28 client can open \(the server answers server\/discover with/,
          /does not hold up the next \(only a 2026 server or the mirror/,
          /a stock 2026-07-28 client .*\(the server did not open in 2026-07-28/,
          /every message of 2025-11-25 .*\(the server is not `omcp-mapgen mirror`/,
          /every message of 2026-07-28 /,
        ].map((pattern) => expect.stringMatching(pattern)),
      );
    },
  );

  test.concurrent.for(Object.entries(FAULTS[wire]))(
    'that %s fails for that alone',
    async ([fault, [said, ...rules]], { expect }) => {
      const failed = (await examine(wire, fault)).filter(({ status }) => status === 'failed');
      expect(new Set(failed.map(ruleOf)), detailsOf(failed)).toEqual(new Set(rules));
      expect(detailsOf(failed)).toMatch(said);
    },
  );
});
