import { typeName, type Catalogue, type Shape, type Type } from '../../mcp/catalogue/types.js';
import { formatPath, isNumber, isObject, type JsonObject, type JsonPath } from '../../json-value.js';
import { isLegacy, isModern, REVISIONS } from '../../mcp/era.js';
import { preview } from '../expect.js';
import { memberAt, type Message } from '../../mcp/message.js';

// Whether a client of the official SDKs takes an answer, judged without the SDKs, which may not be installed.

export interface Objection {
  path: string;
  problem: string;
}

function unlike(path: JsonPath, wanted: string, value: unknown): Objection[] {
  return [{ path: formatPath(path), problem: `expected ${wanted}, but got ${preview(value)}` }];
}

function objectionsToShape(shape: Shape, value: JsonObject, path: JsonPath): Objection[] {
  return shape.members.flatMap(({ name, type, required, dormant }) => {
    const member = value[name];
    return dormant || (member === undefined && !required) ? [] : objectionsTo(type, member, [...path, name]);
  });
}

function isOfKind(type: Type, value: unknown): boolean {
  switch (type.kind) {
    case 'any':
      return value !== undefined;
    case 'null':
      return value === null;
    case 'boolean':
      return typeof value === 'boolean';
    case 'const':
      return value === type.value;
    case 'string':
      return typeof value === 'string' && (type.values?.includes(value) ?? true);
    case 'integer':
    case 'number': {
      const { minimum = -Infinity, maximum = Infinity } = type;
      const isWhole = type.kind === 'number' || Number.isInteger(Number(value));
      return isNumber(value) && isWhole && value >= minimum && value <= maximum;
    }
    case 'array':
      return Array.isArray(value);
    case 'union':
      return type.arms.some((arm) => !arm.dormant && objectionsTo(arm, value, []).length === 0);
    default:
      return isObject(value);
  }
}

function describeType(type: Type): string {
  if (type.kind === 'string' && type.values) return `one of ${type.values.join(', ')}`;
  if (type.kind !== 'integer' && type.kind !== 'number') return typeName(type);
  const bounds = [
    type.minimum !== undefined && `from ${type.minimum}`,
    type.maximum !== undefined && `up to ${type.maximum}`,
  ];
  return [type.kind, ...bounds].filter(Boolean).join(' ');
}

function objectionsTo(type: Type, value: unknown, path: JsonPath): Objection[] {
  if (!isOfKind(type, value)) return unlike(path, describeType(type), value);
  if (type.kind === 'shape') return objectionsToShape(type, value as JsonObject, path);
  if (type.kind !== 'array' && type.kind !== 'map') return [];
  return Object.entries(value as object).flatMap(([key, item]) =>
    objectionsTo(type.items, item, [...path, type.kind === 'array' ? Number(key) : key]),
  );
}

/** The catalogue leaves a tool's schemas free-form. MCP and the SDKs do not. */
function objectionsToSchema(schema: unknown, path: JsonPath, revision: string): Objection[] {
  if (!isObject(schema)) return [];
  const { type, properties, required } = schema;
  const mustBeObject = !isModern(revision) || path.at(-1) === 'inputSchema';
  if (mustBeObject && type !== 'object') return unlike([...path, 'type'], '"object"', type);
  if (isModern(revision)) return [];
  return [
    ...(properties === undefined
      ? []
      : objectionsTo({ kind: 'map', items: { kind: 'object' } }, properties, [...path, 'properties'])),
    ...(required === undefined
      ? []
      : objectionsTo({ kind: 'array', items: { kind: 'string' } }, required, [...path, 'required'])),
  ];
}

function objectionsBeyondCatalogue(method: string, result: JsonObject, revision: string): Objection[] {
  const { protocolVersion, supportedVersions, resultType, tools } = result;
  const legacy: unknown[] = REVISIONS.filter(isLegacy);
  if (isModern(revision) && resultType !== 'complete')
    return unlike(['result', 'resultType'], '"complete"', resultType);
  if (method === 'initialize' && !legacy.includes(protocolVersion))
    return unlike(['result', 'protocolVersion'], `one of ${legacy.join(', ')}`, protocolVersion);
  if (method === 'server/discover' && !(supportedVersions as unknown[]).includes(revision))
    return unlike(['result', 'supportedVersions'], `a list with ${revision}`, supportedVersions);
  if (method !== 'tools/list') return [];
  return (tools as unknown[]).flatMap((tool, index) =>
    ['inputSchema', 'outputSchema'].flatMap((name) =>
      objectionsToSchema(memberAt(tool, name), ['result', 'tools', index, name], revision),
    ),
  );
}

/** What is wrong with an answer as JSON-RPC, whatever it answers. */
export function objectionsToEnvelope(answer: Message): Objection[] {
  const { jsonrpc, result, error } = answer;
  if (jsonrpc !== '2.0') return unlike(['jsonrpc'], '"2.0"', jsonrpc);
  const amount = result === undefined ? 'neither' : 'both';
  if ((result === undefined) === (error === undefined))
    return [{ path: '$', problem: `an answer has a result or an error, but this has ${amount}` }];
  if (error === undefined) return objectionsTo({ kind: 'object' }, result, ['result']);
  return [
    ...objectionsTo({ kind: 'integer' }, memberAt(error, 'code'), ['error', 'code']),
    ...objectionsTo({ kind: 'string' }, memberAt(error, 'message'), ['error', 'message']),
  ];
}

/** Why a stock client of the catalogue's one revision would reject this answer to an opening, a list or a ping. */
export function objectionsToAnswer(catalogue: Catalogue, method: string, answer: Message): Objection[] {
  const envelope = objectionsToEnvelope(answer);
  if (envelope.length > 0) return envelope;
  const stray = Object.keys(answer).find((name) => !['jsonrpc', 'id', 'result', 'error'].includes(name));
  if (stray !== undefined) return [{ path: formatPath([stray]), problem: 'JSON-RPC has no such member' }];
  if (answer.error !== undefined) return [];
  const inCatalogue = objectionsTo(catalogue.methods.get(method)!.result!, answer.result, ['result']);
  return inCatalogue.length > 0
    ? inCatalogue
    : objectionsBeyondCatalogue(method, answer.result as JsonObject, catalogue.revisions[0]!);
}
