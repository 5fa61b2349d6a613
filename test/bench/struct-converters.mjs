// What a careful engineer would write for depot.proto on each library. It checks nothing, so it does less than
// the generated codec.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { readFileSync } from 'node:fs';
import { create, createFileRegistry, fromBinary, toBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { buildSync } from 'esbuild';
import protobuf from 'protobufjs';
import { ROOT, run } from '../support/processes.mjs';

const ROLES = [undefined, 'user', 'assistant'];
const same = (value) => value;
const base64 = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');

/** ts-proto and protobuf-es take a Struct as plain JSON, so only protobufjs needs `toStruct` and `fromStruct`. */
function converter(typeOf, { toStruct = same, fromStruct = same, int64 = same } = {}) {
  const [Invocation, Outcome, ToolPage] = ['Invocation', 'Outcome', 'ToolPage'].map(typeOf);
  const toShared = (meta) => meta && { metadata: toStruct(meta) };
  const fromShared = (shared) => (shared ? fromStruct(shared.metadata) : undefined);

  const toWeight = (a) =>
    a && { audience: a.audience?.map((role) => ROLES.indexOf(role)) ?? [], priority: a.priority ?? 0 };
  const fromWeight = (w) => ({
    audience: w.audience.length ? w.audience.map((role) => ROLES[role]) : undefined,
    priority: w.priority ? Number(w.priority.toPrecision(7)) : undefined,
  });
  const toPiece = (c) =>
    c.type === 'text'
      ? { text: { text: c.text, annotations: toWeight(c.annotations) } }
      : { image: { data: Buffer.from(c.data, 'base64'), mimeType: c.mimeType } };
  const fromPiece = ({ text, image }) =>
    text
      ? {
          type: 'text',
          text: text.text,
          annotations: text.annotations ? fromWeight(text.annotations) : undefined,
        }
      : { type: 'image', data: base64(image.data), mimeType: image.mimeType };

  const toHints = (a) =>
    a && {
      readOnlyHint: a.readOnlyHint ?? false,
      destructiveHint: a.destructiveHint ?? true,
      idempotentHint: a.idempotentHint ?? false,
      openWorldHint: a.openWorldHint ?? true,
    };
  const fromHints = (h) => ({
    readOnlyHint: h.readOnlyHint || undefined,
    destructiveHint: h.destructiveHint,
    idempotentHint: h.idempotentHint || undefined,
    openWorldHint: h.openWorldHint,
  });
  const toCard = (t) => ({
    name: t.name,
    title: t.title ?? '',
    description: t.description ?? '',
    inputSchema: toStruct(t.inputSchema),
    outputSchema: toStruct(t.outputSchema),
    annotations: toHints(t.annotations),
  });
  const fromCard = (c) => ({
    name: c.name,
    title: c.title || undefined,
    description: c.description || undefined,
    inputSchema: fromStruct(c.inputSchema),
    outputSchema: fromStruct(c.outputSchema),
    annotations: c.annotations ? fromHints(c.annotations) : undefined,
  });

  return {
    encode({ params, result }, { method }) {
      if (params)
        return Invocation.encode({
          shared: toShared(params._meta),
          name: params.name,
          arguments: toStruct(params.arguments),
        });
      if (method === 'tools/call')
        return Outcome.encode({
          shared: toShared(result._meta),
          content: result.content.map(toPiece),
          structuredContent: toStruct(result.structuredContent),
          isError: result.isError ?? false,
          trace: '',
        });
      return ToolPage.encode({
        shared: toShared(result._meta),
        tools: result.tools.map(toCard),
        ttl: { seconds: int64(Math.floor(result.ttlMs / 1000)), nanos: (result.ttlMs % 1000) * 1e6 },
      });
    },
    decode(bytes, { from, method, id }) {
      if (from === 'client') {
        const wire = Invocation.decode(bytes);
        const params = {
          _meta: fromShared(wire.shared),
          name: wire.name,
          arguments: fromStruct(wire.arguments),
        };
        return { jsonrpc: '2.0', id, method, params };
      }
      if (method === 'tools/call') {
        const wire = Outcome.decode(bytes);
        const result = {
          _meta: fromShared(wire.shared),
          content: wire.content.map(fromPiece),
          structuredContent: fromStruct(wire.structuredContent),
          isError: wire.isError || undefined,
          resultType: 'complete',
        };
        return { jsonrpc: '2.0', id, result };
      }
      const wire = ToolPage.decode(bytes);
      const result = {
        _meta: fromShared(wire.shared),
        tools: wire.tools.map(fromCard),
        ttlMs: wire.ttl ? Number(wire.ttl.seconds) * 1000 + wire.ttl.nanos / 1e6 : 0,
        cacheScope: 'private',
        resultType: 'complete',
      };
      return { jsonrpc: '2.0', id, result };
    },
  };
}

function toValue(value) {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'number') return { numberValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (value === null) return { nullValue: 0 };
  return Array.isArray(value)
    ? { listValue: { values: value.map(toValue) } }
    : { structValue: toStruct(value) };
}

function toStruct(object) {
  if (!object) return undefined;
  const fields = {};
  for (const key in object) fields[key] = toValue(object[key]);
  return { fields };
}

// Asks the members directly, because the `kind` getter is slow.
function fromValue(value) {
  if (Object.hasOwn(value, 'stringValue')) return value.stringValue;
  if (value.structValue) return fromStruct(value.structValue);
  if (value.listValue) return value.listValue.values.map(fromValue);
  if (Object.hasOwn(value, 'numberValue')) return value.numberValue;
  return Object.hasOwn(value, 'boolValue') ? value.boolValue : null;
}

function fromStruct(struct) {
  if (!struct) return undefined;
  const object = {};
  const { fields } = struct;
  for (const key in fields) object[key] = fromValue(fields[key]);
  return object;
}

function buf(cwd, ...args) {
  const { status, stderr } = run(join(ROOT, 'node_modules/.bin/buf'), args, { cwd });
  if (status !== 0) throw new Error(stderr);
}

/** Each takes a folder that holds depot.proto. */
export const converters = {
  async 'ts-proto'(folder) {
    const local = join(ROOT, 'node_modules/.bin/protoc-gen-ts_proto');
    const plugins = [{ local, out: '.', opt: 'outputServices=false' }];
    buf(folder, 'generate', '--template', JSON.stringify({ version: 'v2', plugins }));
    const outfile = join(folder, 'depot.mjs');
    buildSync({
      entryPoints: [join(folder, 'depot.ts')],
      outfile,
      bundle: true,
      format: 'esm',
      platform: 'node',
      nodePaths: [join(ROOT, 'node_modules')],
    });
    const types = await import(pathToFileURL(outfile));
    return converter((name) => {
      const type = types[name];
      return { encode: (wire) => type.encode(wire).finish(), decode: (bytes) => type.decode(bytes) };
    });
  },

  protobufjs(folder) {
    const root = protobuf.loadSync(join(folder, 'depot.proto'));
    const typeOf = (name) => {
      const type = root.lookupType(name);
      return { encode: (wire) => type.encode(wire).finish(), decode: (bytes) => type.decode(bytes) };
    };
    return converter(typeOf, { toStruct, fromStruct });
  },

  'protobuf-es'(folder) {
    buf(folder, 'build', '-o', 'depot.binpb');
    const registry = createFileRegistry(
      fromBinary(FileDescriptorSetSchema, readFileSync(join(folder, 'depot.binpb'))),
    );
    const typeOf = (name) => {
      const type = registry.getMessage(`depot.${name}`);
      return {
        encode: (wire) => toBinary(type, create(type, wire)),
        decode: (bytes) => fromBinary(type, bytes),
      };
    };
    return converter(typeOf, { int64: BigInt });
  },
};
