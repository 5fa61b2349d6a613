// Checks the methods and types that a mapping defines under `extensions`.

import { builtInDefinitions } from '../../runtime/mcp/catalogue/load.js';
import { definitionName } from '../../runtime/mcp/catalogue/resolve.js';
import { isObject, visit } from '../../runtime/json-value.js';
import type { Report } from '../diagnostics/report.js';
import { isSlipFor } from '../diagnostics/suggest.js';
import type { Definitions } from '../ir/definitions.js';
import type { Model } from '../read/mapping.js';
import type { Places } from '../read/places.js';

const KEYWORDS =
  'type const enum anyOf allOf items properties required additionalProperties minimum maximum contentEncoding $ref'.split(
    ' ',
  );

/** Other keywords of JSON Schema are allowed, so only a near miss of one of ours, such as `propertes`, is reported. */
function checkKeywords(schema: unknown, places: Places, report: Report): void {
  if (!isObject(schema)) return;
  for (const name of Object.keys(schema))
    if (!KEYWORDS.includes(name) && KEYWORDS.some((keyword) => isSlipFor(name, keyword)))
      report.add('unknown-key', places.key(schema, name), { name, choices: KEYWORDS });
  const { anyOf, allOf, items, additionalProperties, properties } = schema;
  for (const inner of [anyOf, allOf, items, additionalProperties, Object.values(properties ?? {})].flat())
    checkKeywords(inner, places, report);
}

/** Reports an extension that redefines something of MCP's, or whose `$ref` leads nowhere. */
export function checkedExtensions({ mapping, places }: Model, report: Report): Definitions | undefined {
  const { extensions } = mapping;
  if (!extensions) return undefined;
  const builtIn = builtInDefinitions();
  for (const key of ['methods', '$defs'] as const) {
    for (const name of Object.keys(extensions[key] ?? {}))
      if (name in builtIn[key] || name === '*')
        report.invalid(
          places.key(extensions[key], name),
          `\`${name}\` is already defined`,
          'choose another name',
        );
  }
  const choices = [...Object.keys(extensions.$defs ?? {}), ...Object.keys(builtIn.$defs)];
  const methods = Object.values(extensions.methods ?? {}).flatMap(({ params, result }) => [params, result]);
  for (const schema of [...methods, ...Object.values(extensions.$defs ?? {})])
    checkKeywords(schema, places, report);
  visit(extensions, (schema) => {
    const name =
      isObject(schema) && typeof schema.$ref === 'string' ? definitionName(schema.$ref) : undefined;
    if (name === undefined || choices.includes(name)) return;
    report.add('unknown-name', places.value(schema as object, '$ref'), { what: 'definition', name, choices });
  });
  return extensions as Definitions;
}
