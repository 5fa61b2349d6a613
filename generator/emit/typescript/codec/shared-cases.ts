import { pascalCase } from '../../../../runtime/mcp/catalogue/resolve.js';
import type { Case, Node } from '../../../ir/nodes.js';
import { literal, type Lines } from '../code.js';
import type { Declaration, Parameter } from '../module.js';
import { fieldNumber } from './expressions.js';
import { namesIn } from './imports.js';
import { claimName } from './names.js';

// Most cases of an envelope differ only in their method and in the field for their params or result. Each case is
// printed with parameters in those places, and cases that then have the same code share one pair of functions:
//
//   const writePingRequest: Write = (w, value) => writeAnyRequest(w, value, 'ping', 21, writeRequestParams);

/** The body of the function that writes a node, and of the one that reads it. */
export type Bodies = Record<'write' | 'read', Lines>;

/** A parameter of a shared function, and what one case passes for it. */
type Argument = Parameter & { code: string };

const SIGNATURES = {
  write: { type: 'Write', own: { w: 'Writer', value: 'unknown' }, returns: 'boolean' },
  read: { type: 'Read', own: { r: 'Reader' }, returns: 'unknown' },
};

export const DIRECTIONS = ['write', 'read'] as const;

export function functionFor(
  direction: keyof Bodies,
  node: string,
  doc: string,
  body: Lines,
  extra: Parameter[] = [],
): Declaration {
  const { own, returns } = SIGNATURES[direction];
  const parameters = [...Object.entries(own).map(([name, type]) => ({ name, type })), ...extra];
  return { function: direction + node, doc, parameters, returns, body };
}

/** Changes a case so that each part that varies names a parameter, which `codeFor` then prints in its place. */
function parameterize(node: Node, bodyNode: string): Argument[] {
  const vary = (part: object, name: string, type: string, value: unknown): Argument => {
    Object.assign(part, { parameter: name });
    return { name, type, code: literal(value) };
  };
  const found = [vary(node, 'messageName', 'string', node.message)];
  if (node.kind !== 'record') return found;
  const { members } = node.scope;
  const method = members.find(({ name, constant }) => name === 'method' && constant !== undefined);
  if (method) found.push(vary(method, 'methodName', 'string', method.constant));
  if (node.constants[0]) found.push(vary(node.constants[0], 'marker', 'unknown', node.constants[0].value));
  const body = members.find(({ name }) => ['params', 'result', 'error'].includes(name))?.carriers[0];
  if (body?.item.as !== 'message') return found;
  found.push(vary(body.field, 'bodyField', 'number', fieldNumber(body.field)));
  for (const each of DIRECTIONS)
    found.push({ name: each + bodyNode, type: SIGNATURES[each].type, code: each + body.item.node });
  body.item.node = bodyNode;
  return found;
}

/**
 * Returns the declarations for those of the envelopes' `cases` that share code, and the names of their nodes.
 */
export function shareCases(
  cases: Map<string, Case | undefined>,
  nodes: Record<string, Node>,
  bodiesOf: (name: string, node: Node) => Bodies,
): { declarations: Declaration[]; shared: Set<string> } {
  const taken = new Set(Object.keys(nodes));
  const bodyNode = claimName('Body', taken);
  const alike = new Map<string, { name: string; all: Argument[]; bodies: Bodies }[]>();
  for (const name of cases.keys()) {
    // A copy by way of JSON, in which no two parts are one object.
    const node: Node = JSON.parse(JSON.stringify(nodes[name]));
    const [all, bodies] = [parameterize(node, bodyNode), bodiesOf(name, node)];
    alike.set(JSON.stringify(bodies), [...(alike.get(JSON.stringify(bodies)) ?? []), { name, all, bodies }]);
  }
  const groups = [...alike.values()].filter(({ length }) => length > 1);
  const declarations = groups.flatMap((group) => {
    const first = group[0]!;
    const common = claimName(`Any${pascalCase(cases.get(first.name)?.kind ?? 'message')}`, taken);
    return DIRECTIONS.flatMap((direction) => {
      const { type, own } = SIGNATURES[direction];
      const used = namesIn(first.bodies[direction].join('\n'));
      const needed = (all: Argument[]): Argument[] => all.filter(({ name }) => used.has(name));
      const callers = group.map(({ name, all }) => {
        const args = [...Object.keys(own), ...needed(all).map(({ code }) => code)].join(', ');
        return `const ${direction}${name}: ${type} = (${Object.keys(own).join(', ')}) => ${direction}${common}(${args});`;
      });
      const doc = `The code that the ${group.length} cases below have in common.`;
      const shared = functionFor(direction, common, doc, first.bodies[direction], needed(first.all));
      return [shared, { code: callers.join('\n') }];
    });
  });
  return { declarations, shared: new Set(groups.flat().map(({ name }) => name)) };
}
