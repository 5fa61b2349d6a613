// Plans the gRPC metadata that a call or a stream is opened with.

import { armsOf, type Method, type Shape } from '../../../runtime/mcp/catalogue/types.js';
import type { Metadata, MethodRule } from '../../../spec/mapping.js';
import type { RpcPlan } from '../../ir/calls.js';
import { METHOD_KEY, NAME_KEY, REVISION_KEY } from '../../../spec/wire/constants.js';
import type { MetadataSource } from '../../../spec/wire/metadata.js';
import { listOf } from '../../read/collections.js';
import type { Planning } from '../protobuf/context.js';
import { followPath } from '../protobuf/match/paths.js';

type RpcMetadata = Pick<RpcPlan, 'metadata' | 'otherMetadata'>;

/** Keys that gRPC or the binding itself writes. */
const TAKEN_KEYS = [
  REVISION_KEY,
  METHOD_KEY,
  'mcp-client',
  'authorization',
  'content-type',
  'te',
  'user-agent',
];

const ANY_PARAMS: Shape = { kind: 'shape', name: 'params', members: [], open: true };

/** The entries whose value is a constant, the revision or the server's name, and not a member of `params`. */
function fixedSources({ places, report }: Planning, table: Metadata = {}): [string, MetadataSource][] {
  return Object.entries(table).flatMap(([key, value]): [string, MetadataSource][] => {
    if (typeof value === 'string' || Array.isArray(value)) return [];
    // The revision is always sent under its own key, and saying so again does no harm.
    if (key === REVISION_KEY && value.from === 'revision') return [];
    if (TAKEN_KEYS.includes(key))
      report.invalid(places.key(table, key), `the transport writes \`${key}\` itself`, 'choose another key');
    return [[key, value as MetadataSource]];
  });
}

function mirroredPaths(
  { places, report }: Planning,
  method: Method | undefined,
  table: Metadata = {},
): [string, string[][]][] {
  const shape = (method && armsOf(method.params).find((arm) => arm.kind === 'shape')) ?? ANY_PARAMS;
  return Object.entries(table).flatMap(([key, value]): [string, string[][]][] => {
    if (typeof value !== 'string' && !Array.isArray(value)) return [];
    const paths = listOf(value).flatMap((text) => {
      const path = followPath(shape, text, false);
      const details = { type: shape.name, name: text, choices: shape.members.map(({ name }) => name) };
      if (!path) report.add('unknown-member', places.value(table, key), details);
      return path ? [path.map(({ name }) => name)] : [];
    });
    return paths.length > 0 ? [[key, paths]] : [];
  });
}

/** The metadata of one RPC: that of the whole mapping, and that of each of its methods. */
export function planCallMetadata(
  planning: Planning,
  methods: [Method | undefined, MethodRule][],
): RpcMetadata {
  const general = planning.mapping.metadata;
  const metadata: RpcMetadata['metadata'] = {};
  const sources = [
    ...fixedSources(planning, general),
    ...methods.flatMap(([, rule]) => fixedSources(planning, rule.metadata)),
  ];
  const mirrors = [
    ...mirroredPaths(planning, undefined, general),
    ...methods.flatMap(([method, rule]) => mirroredPaths(planning, method, rule.metadata)),
  ];
  for (const [method] of methods) if (method?.nameMember) metadata[NAME_KEY] = [method.nameMember];
  for (const [key, members] of mirrors) {
    if (members.length === 1) metadata[key] = members[0]!;
    else sources.push([key, { members }]);
  }
  for (const [key] of sources) delete metadata[key];
  return { metadata, otherMetadata: sources.length > 0 ? Object.fromEntries(sources) : undefined };
}

/** A stream opens before its first message, so its metadata can only be constant. */
export function planStreamMetadata(planning: Planning): Record<string, string> | undefined {
  const table = planning.mapping.metadata;
  if (!table) return undefined;
  const constants = fixedSources(planning, table).flatMap(([key, source]) =>
    'const' in source ? [[key, source.const]] : [],
  );
  const help = 'write `{ const: TEXT }`, or use the binding `grpc-calls`';
  for (const key of Object.keys(table).filter((each) => !constants.some(([known]) => known === each)))
    planning.report.invalid(
      planning.places.key(table, key),
      `a stream opens before \`${key}\` is known`,
      help,
    );
  return Object.fromEntries(constants);
}
