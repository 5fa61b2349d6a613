import type { RpcPlan } from '../../../generator/ir/calls.js';
import type { Loss } from '../../codec/codec.js';
import { claimedRevision } from '../../mcp/era.js';
import { memberAt, type Message } from '../../mcp/message.js';
import { base64Bytes, base64Of, startsWith, textOf } from './json.js';
import type { Scene } from './scene.js';
import { malformed } from './verdict.js';

// The metadata of a call, as the section of that name in MAPPING.md has it.

const WRAPPED = /^=\?base64\?(.*)\?=$/s;

function mirrored(value: unknown): string | undefined {
  return ['string', 'number', 'bigint', 'boolean'].includes(typeof value)
    ? String(value).toWellFormed()
    : undefined;
}

function isPlain(text: string): boolean {
  return /^[ -~]*$/.test(text) && text.trim() === text;
}

/** By key, the path in the message of the member that it mirrors. */
function mirrors({ metadata, otherMetadata = {} }: RpcPlan, message: Message): [string, string[]][] {
  const choices = Object.entries(otherMetadata).flatMap(([key, source]): [string, string[]][] => {
    const paths = 'members' in source ? source.members : [];
    const path = paths.find((each) => memberAt(message.params, ...each) !== undefined) ?? paths[0];
    return path ? [[key, path]] : [];
  });
  return [...Object.entries(metadata), ...choices].map(([key, path]) => [key, ['params', ...path]]);
}

function constants({ otherMetadata = {} }: RpcPlan): [string, string][] {
  return Object.entries(otherMetadata).flatMap(([key, source]): [string, string][] =>
    'const' in source ? [[key, source.const]] : [],
  );
}

function revisionKeys({ otherMetadata = {} }: RpcPlan, { plan }: Scene): string[] {
  const own = Object.keys(otherMetadata).filter((key) => memberAt(otherMetadata[key], 'from') === 'revision');
  return [plan.metadataKeys.revision, ...own];
}

export function writeMetadata(
  rpc: RpcPlan,
  message: Message,
  losses: Loss[],
  scene: Scene,
): Record<string, string> {
  const { metadataKeys, limits } = scene.plan;
  const kept = mirrors(rpc, message).filter(
    ([, path]) => !losses.some(({ steps }) => startsWith(path, steps)),
  );
  const values: [string, unknown][] = [
    [metadataKeys.method, message.method],
    ...revisionKeys(rpc, scene).map((key): [string, unknown] => [
      key,
      claimedRevision(message) ?? scene.revision,
    ]),
    ...kept.map(([key, path]): [string, unknown] => [key, memberAt(message, ...path)]),
  ];
  const entries = values.flatMap(([key, value]) => {
    const text = mirrored(value);
    if (text === undefined) return [];
    const spelt = isPlain(text) && !WRAPPED.test(text) ? text : `=?base64?${base64Of(Buffer.from(text))}?=`;
    return spelt.length > limits.metadataLength ? [] : [[key, spelt]];
  });
  return Object.fromEntries([...entries, ...constants(rpc)]);
}

export function checkMetadata(
  rpc: RpcPlan,
  message: Message,
  metadata: Record<string, string>,
  scene: Scene,
): void {
  const { metadataKeys } = scene.plan;
  const claimed = claimedRevision(message) ?? '';
  const wanted = new Map<string, unknown>([
    [metadataKeys.method, message.method],
    ...(rpc.otherMetadata?.[metadataKeys.name] ? [] : [[metadataKeys.name, undefined] as const]),
    ...(/^\d{4}-\d\d-\d\d$/.test(claimed) ? revisionKeys(rpc, scene) : []).map(
      (key) => [key, claimed] as const,
    ),
    ...mirrors(rpc, message).map(([key, path]) => [key, memberAt(message, ...path)] as const),
  ]);
  for (const [key, value] of wanted) {
    const spelt = metadata[key];
    if (spelt === undefined) continue;
    const wrapped = WRAPPED.exec(spelt)?.[1];
    const bytes = base64Bytes(wrapped);
    const text = bytes
      ? textOf(bytes)
      : wrapped === undefined && isPlain(spelt.replaceAll('\t', ' ')) && spelt;
    if (text !== mirrored(value)) malformed(`the metadata ${key} disagrees with the body`);
  }
  for (const [key, value] of constants(rpc))
    if ((metadata[key] ?? value) !== value) malformed(`the metadata ${key} is not its constant`);
}
