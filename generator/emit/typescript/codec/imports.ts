import * as protobufRuntime from '../../../../runtime/entries/protobuf.js';
import type { Declaration, Imports } from '../module.js';

export const PROTOBUF_EXPORTS = [
  ...Object.keys(protobufRuntime),
  ...'Calls Envelope FieldTable Read Reader RuleTables Write Writer'.split(' ').map((name) => `type ${name}`),
];

/** The names that `code` uses, other than in strings, in comments or as properties. */
export function namesIn(code: string): Set<string> {
  return new Set(code.replace(/'(?:[^'\\\n]|\\.)*'|\/\/.*/g, '').match(/(?<![.\w])\w+\b(?!:)/g));
}

/** Of the `candidates` in each module, those that the declarations use. */
export function importsFor(candidates: Imports, declarations: Declaration[]): Imports {
  const codeOf = (each: Declaration): unknown[] =>
    'code' in each
      ? [each.code]
      : 'body' in each
        ? [...each.parameters.map(({ type }) => type), ...each.body]
        : [each.type, each.value];
  const used = namesIn(declarations.flatMap(codeOf).join('\n'));
  const isUsed = (name: string): boolean => used.has(name.replace('type ', ''));
  return Object.fromEntries(Object.entries(candidates).map(([module, all]) => [module, all.filter(isUsed)]));
}
