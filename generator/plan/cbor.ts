// Finds the members that CBOR sends as byte strings in place of base64 text.

import type { Catalogue, Type } from '../../runtime/mcp/catalogue/types.js';

function pathsIn(type: Type, path: string[], above: Type[]): string[][] {
  if (type.dormant || above.includes(type)) return [];
  const inside = (inner: Type, ...step: string[]): string[][] =>
    pathsIn(inner, [...path, ...step], [...above, type]);
  switch (type.kind) {
    case 'string':
      return type.base64 ? [path] : [];
    case 'array':
    case 'map':
      return inside(type.items, '*');
    case 'union':
      return type.arms.flatMap((arm) => inside(arm));
    case 'shape':
      return type.members.flatMap((member) => (member.dormant ? [] : inside(member.type, member.name)));
    default:
      return [];
  }
}

/** Every path from a message to a member that MCP defines as base64. */
export function binaryPaths(catalogue: Catalogue): string[][] {
  const paths = [...catalogue.methods.values()].flatMap(({ params, result }) => [
    ...pathsIn(params, ['params'], []),
    ...(result ? pathsIn(result, ['result'], []) : []),
  ]);
  return [...new Set(paths.map((path) => JSON.stringify(path)))].sort().map((text) => JSON.parse(text));
}
