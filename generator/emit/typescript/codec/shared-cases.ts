import { count } from '../../../../runtime/count.js';
import { pascalCase } from '../../../../runtime/mcp/catalogue/resolve.js';
import type { Node } from '../../../ir/nodes.js';
import { literal, type Lines } from '../code.js';
import type { Declaration } from '../module.js';
import { fieldNumber } from './expressions.js';
import { namesIn } from './imports.js';
import { claimName } from './names.js';

// Most cases of an envelope differ only in their method and in the field for their params or result. Each case is
// printed with parameters in those places, and cases that then have the same code share one pair of functions:
//
//   const writePingRequest: Write = (w, value) => writeAnyRequest(w, value, 'ping', 21, writeRequestParams);

/** The body of the function that writes a node, and of the one that reads it. */
export type Bodies = Record<'write' | 'read', Lines>;

type Parameter = [name: string, type: string, argument: string];

const SIGNATURES = {
  write: { type: 'Write', own: { w: 'Writer', value: 'unknown' }, returns: 'boolean' },
  read: { type: 'Read', own: { r: 'Reader' }, returns: 'unknown' },
};

export const DIRECTIONS = ['write', 'read'] as const;

export function functionFor(
  direction: keyof Bodies,
  name: string,
  doc: string,
  body: Lines,
  extra: Parameter[] = [],
): Declaration {
  const { own, returns } = SIGNATURES[direction];
  const parameters = [...Object.entries(own), ...extra.map(([each, type]): [string, string] => [each, type])];
  return { function: direction + name, doc, parameters, returns, body };
}

/** A copy of a case in which the parts that vary name a parameter, which `codeFor` then prints in their place. */
function withParameters(original: Node, bodyNode: string): { node: Node; parameters: Parameter[] } {
  const node = structuredClone(original);
  const parameters: Parameter[] = [];
  const vary = (part: object, parameter: string, type: string, value: unknown): void => {
    Object.assign(part, { parameter });
    parameters.push([parameter, type, literal(value)]);
  };
  vary(node, 'messageName', 'string', node.message);
  if (node.kind !== 'record') return { node, parameters };
  const { members } = node.scope;
  const method = members.find(({ name, constant }) => name === 'method' && constant !== undefined);
  if (method) vary(method, 'methodName', 'string', method.constant);
  if (node.constants[0]) vary(node.constants[0], 'marker', 'unknown', node.constants[0].value);
  const body = members.find(({ name }) => ['params', 'result', 'error'].includes(name))?.carriers[0];
  if (body?.item.as !== 'message') return { node, parameters };
  vary((body.field = { ...body.field }), 'bodyField', 'number', fieldNumber(body.field));
  for (const each of DIRECTIONS)
    parameters.push([each + bodyNode, SIGNATURES[each].type, each + body.item.node]);
  body.item = { as: 'message', node: bodyNode };
  return { node, parameters };
}

/**
 * `cases` has the kind of JSON-RPC message that each case holds, by the name of its node. The result has the shared
 * functions, and by node the constants that call them. A case that is like no other is left out.
 */
export function shareCases(
  cases: Map<string, string | undefined>,
  nodes: Record<string, Node>,
  bodiesOf: (name: string, node: Node) => Bodies,
): { functions: Declaration[]; callers: Map<string, Lines> } {
  const taken = new Set(Object.keys(nodes));
  const bodyNode = claimName('Body', taken);
  const alike = new Map<string, [name: string, parameters: Parameter[]][]>();
  for (const name of cases.keys()) {
    const { node, parameters } = withParameters(nodes[name]!, bodyNode);
    const code = JSON.stringify(bodiesOf(name, node));
    alike.set(code, [...(alike.get(code) ?? []), [name, parameters]]);
  }
  const functions: Declaration[] = [];
  const callers = new Map<string, Lines>();
  for (const [code, group] of [...alike].filter(([, { length }]) => length > 1)) {
    const [first, parameters] = group[0]!;
    const shared = claimName(`Any${pascalCase(cases.get(first) ?? 'message')}`, taken);
    for (const direction of DIRECTIONS) {
      const body = (JSON.parse(code) as Bodies)[direction];
      const used = namesIn(body.join('\n'));
      const needed = (all: Parameter[]): Parameter[] => all.filter(([name]) => used.has(name));
      const doc = `What ${direction}${first} shares with ${count(group.length - 1, 'other case')}.`;
      functions.push(functionFor(direction, shared, doc, body, needed(parameters)));
      const { type, own } = SIGNATURES[direction];
      const names = Object.keys(own).join(', ');
      for (const [name, all] of group) {
        const call = `${direction}${shared}(${[names, ...needed(all).map(([, , argument]) => argument)].join(', ')})`;
        callers.set(name, [
          ...(callers.get(name) ?? []),
          `const ${direction}${name}: ${type} = (${names}) => ${call};`,
        ]);
      }
    }
  }
  return { functions, callers };
}
