import { builtInDefinitions } from '../../../runtime/mcp/catalogue/load.js';
import { definitionName, pascalCase } from '../../../runtime/mcp/catalogue/resolve.js';
import { isObject } from '../../../runtime/json-value.js';
import type { Definitions, Schema } from '../../ir/definitions.js';
import type { MethodPlan, Plan } from '../../ir/plan.js';
import { commentLines, indent, literal, propertyKey } from './code.js';
import { printModule } from './module.js';

const SHAPING = new Set(
  '$ref type const enum anyOf allOf items properties required additionalProperties'.split(' '),
);

function builtInType({ $ref, anyOf }: Schema): string {
  return anyOf ? anyOf.map(builtInType).join(' | ') : `Mcp.${definitionName($ref!)}`;
}

/** Keeps only what shapes a type, so that none of the author's text becomes code, and points at MCP's own types. */
function forTypes(schema: unknown, own: Definitions['$defs']): unknown {
  if (Array.isArray(schema)) return schema.map((each) => forTypes(each, own));
  if (!isObject(schema)) return schema;
  if (typeof schema.$ref === 'string') {
    const name = definitionName(schema.$ref);
    return own?.[name] ? { $ref: `#/$defs/Extension${name}` } : { tsType: `Mcp.${name}` };
  }
  const entries = Object.entries(schema).filter(([key]) => SHAPING.has(key));
  const inside = (value: unknown): object =>
    Object.fromEntries(Object.entries(value as object).map(([key, each]) => [key, forTypes(each, own)]));
  return Object.fromEntries(
    entries.map(([key, value]) => [key, key === 'properties' ? inside(value) : forTypes(value, own)]),
  );
}

async function extensionTypes({ methods = {}, $defs = {} }: Definitions): Promise<string> {
  const { compile } = await import('json-schema-to-typescript');
  const parts = Object.entries(methods).map(([name, { params = { type: 'object' }, result }]) => {
    const properties = result ? { params, result } : { params };
    return [
      name,
      { type: 'object', properties, required: Object.keys(properties), additionalProperties: false },
    ];
  });
  const root = {
    type: 'object',
    properties: Object.fromEntries(parts),
    required: Object.keys(methods),
    additionalProperties: false,
  };
  const definitions = Object.entries($defs).map(([name, schema]) => [
    `Extension${pascalCase(name)}`,
    forTypes(schema, $defs),
  ]);
  const schema = { ...(forTypes(root, $defs) as object), $defs: Object.fromEntries(definitions) };
  return (await compile(schema, 'Extensions', { bannerComment: '', format: false })).trim();
}

function entry({ name, kind, extension, comment }: MethodPlan): string[] {
  const { params, result } = builtInDefinitions().methods[name] ?? {};
  const members = extension
    ? ''
    : `params: ${builtInType(params!)}${kind === 'request' ? `; result: ${builtInType(result!)}` : ''}`;
  const doc = comment ? [`/** ${commentLines(comment).join(' ')} */`] : [];
  return [...doc, `${propertyKey(name)}: ${extension ? `Extensions[${literal(name)}]` : `{ ${members} }`};`];
}

/** The methods that the mapping carries, with the types of their params and results. */
export async function emitTypes(plan: Plan): Promise<string> {
  const carried = plan.methods.filter(({ fate }) => fate !== 'refuse' && fate !== 'drop');
  const table = (name: string, kind: MethodPlan['kind']): string => {
    const entries = carried.filter((method) => method.kind === kind).flatMap(entry);
    const body =
      entries.length > 0
        ? `interface ${name} {\n${indent(entries).join('\n')}\n}`
        : `type ${name} = Record<never, never>;`;
    return `/** The ${kind}s that this transport carries. */\nexport ${body}`;
  };
  const doc =
    'A message as it is decoded. Narrowing by `method` gives its `params`, which nothing has validated.';
  return printModule({ 'omcp-mapgen/runtime': ['type MessageOf'] }, [
    { code: "import type * as Mcp from 'omcp-mapgen/mcp';\n\nexport type { Mcp };" },
    { code: `export type Revision = ${plan.revisions.map((revision) => literal(revision)).join(' | ')};` },
    { code: table('Requests', 'request') },
    { code: table('Notifications', 'notification') },
    { code: `/** ${doc} */\nexport type Message = MessageOf<Requests & Notifications>;` },
    ...(plan.methods.some(({ extension }) => extension)
      ? [{ code: await extensionTypes(plan.extensions!) }]
      : []),
  ]);
}
