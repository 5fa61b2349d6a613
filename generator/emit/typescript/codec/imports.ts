import type { Declaration } from '../module.js';

export const PROTOBUF_EXPORTS = [
  ...'all any callsEncoding CaseTable difference enumTable fitsString has hasNonZero holds keep memberRules protobufEncoding'.split(
    ' ',
  ),
  ...'isEmptyArray isEmptyObject isObject isZero setMember'.split(' '),
  ...['Struct', 'Value', 'ListValue', 'StructText', 'DurationMs', 'Timestamp'].flatMap((name) => [
    `read${name}`,
    `write${name}`,
  ]),
  ...['Calls', 'Envelope', 'FieldTable', 'Reader', 'RuleTables', 'Writer'].map((name) => `type ${name}`),
];

/** Those of `names` that the code uses, other than in strings, comments or as a property. */
export function used(names: string[], declarations: Declaration[]): string[] {
  const code = declarations
    .map((each) =>
      'code' in each
        ? each.code
        : 'body' in each
          ? [each.parameters, ...each.body].join('\n')
          : `${each.type} ${each.value}`,
    )
    .join('\n')
    .replace(/'(?:[^'\\\n]|\\.)*'|\/\/.*/g, '');
  const words = new Set(code.match(/(?<![.\w])\w+\b(?!:)/g));
  return names.filter((name) => words.has(name.replace('type ', '')));
}
