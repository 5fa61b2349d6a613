import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadMapping } from 'omcp-mapgen';
import { Cleanup, cli, fixture } from '../support/processes.mjs';
import { pass, withMean } from './codecs.mjs';
import { messagesByKind } from './kinds.mjs';
import { printTable, race } from './measure.mjs';

const LIBRARIES = ['ts-proto', 'protobufjs', 'protobuf-es'];

const plain = (value) => JSON.parse(JSON.stringify(value));

/** Plain proto3 fields cannot tell 0, "" or false from absent, so those go too. */
const pick = (object, ...names) =>
  object && Object.fromEntries(names.filter((name) => object[name]).map((name) => [name, object[name]]));

const fitContent = ({ type, text, annotations, data, mimeType }) =>
  type === 'text'
    ? { type, text, annotations: pick(annotations, 'audience', 'priority') }
    : { type, data, mimeType };

const fitTool = ({ annotations, ...tool }) => ({
  ...pick(tool, 'name', 'title', 'description', 'inputSchema', 'outputSchema'),
  annotations: annotations && {
    ...pick(annotations, 'readOnlyHint', 'idempotentHint'),
    destructiveHint: annotations.destructiveHint ?? true,
    openWorldHint: annotations.openWorldHint ?? true,
  },
});

/** The part of a message that depot.proto has fields for, with what the mapping supplies; undefined if none. */
function fit({ params, result }, method) {
  if (method === 'tools/call' && params?.name)
    return { method, params: pick(params, '_meta', 'name', 'arguments') };
  if (method === 'tools/call' && result?.content) {
    const content = result.content.filter(({ type }) => type === 'text' || type === 'image').map(fitContent);
    const { structuredContent: value } = result;
    const structuredContent = value?.constructor === Object ? value : undefined;
    return {
      result: { ...pick(result, '_meta', 'isError'), content, structuredContent, resultType: 'complete' },
    };
  }
  if (method === 'tools/list' && result) {
    const { _meta, tools, ttlMs = 0 } = result;
    return {
      result: { _meta, tools: tools.map(fitTool), ttlMs, cacheScope: 'private', resultType: 'complete' },
    };
  }
}

function fitEntry({ message, context }) {
  const { id, method = context.method } = message;
  const body = fit(message, method);
  return body
    ? [{ message: plain({ jsonrpc: '2.0', id, ...body }), context: { from: context.from, method, id } }]
    : [];
}

async function loadCodecs(cleanup) {
  const cwd = cleanup.folder({ 'depot.proto': readFileSync(fixture('protos/depot.proto')) });
  const project = cleanup.folder();
  const { status, stderr } = cli(['init', project, '--name', 'depot', '--from', join(cwd, 'depot.proto')]);
  assert.equal(status, 0, stderr);
  const codecs = { ours: (await loadMapping(join(project, 'mappings/depot/mapping.yaml'))).codec };
  for (const name of LIBRARIES) {
    // A copy of the module each, so that one library's object shapes do not slow down another's converter.
    const { converters } = await import(`./struct-converters.mjs?${name}`);
    codecs[name] = await converters[name](cwd);
  }
  return codecs;
}

/** Each reads what each writes, which shows that the wire is the same. */
function check(codecs, { message, context }) {
  for (const writer of Object.values(codecs))
    for (const reader of Object.values(codecs))
      assert.deepEqual(plain(reader.decode(writer.encode(message, context), context)), message);
}

export async function benchStruct() {
  const cleanup = new Cleanup();
  const codecs = await loadCodecs(cleanup).finally(() => cleanup.run());
  const kinds = messagesByKind()
    .map(([kind, entries]) => [kind, entries.flatMap(fitEntry)])
    .filter(([, entries]) => entries.length > 0);
  for (const [, entries] of kinds) for (const entry of entries) check(codecs, entry);

  const rows = kinds.map(([kind, entries]) => {
    const ms = race(
      Object.fromEntries(Object.entries(codecs).map(([name, codec]) => [name, pass(codec, entries)])),
    );
    const ratios = LIBRARIES.map((name) => ms[name] / ms.ours);
    return [
      kind,
      entries.length,
      ((1000 * ms.ours) / entries.length).toFixed(2),
      ...ratios,
      Math.min(...ratios),
    ];
  });
  printTable(
    'A Struct-based proto: encode plus decode, our speed against hand-written converters',
    ['Kind', 'Messages', 'Ours, µs', ...LIBRARIES, 'The fastest'],
    withMean(rows, 3),
  );
}
