import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadCatalogue } from '../../dist/runtime/mcp/catalogue/load.js';
import { armsOf } from '../../dist/runtime/mcp/catalogue/types.js';
import { REVISIONS } from '../../dist/runtime/mcp/era.js';
import { DATA } from '../support/recordings.mjs';

// The drift test. Both sides are boiled down to facts of the form "at this path, a value of this kind".

/** Where the catalogue knowingly says something else, and why. */
const DEPARTURES = [
  [/(in|out)putSchema\./, 'a JSON Schema is free-form'],
  [/requestedSchema\.properties\.\*\.items\./, 'the same'],
  [
    /(elicitation\/create result|inputResponses\.\*)\.content\.\* (integer|number)/,
    'real servers answer 3.14',
  ],
  [
    /\._meta( object|\.progressToken \w+)$/,
    'earlier schemas leave `_meta` of params and results to their base types',
  ],
];

function ourFacts(type, path, facts) {
  for (const arm of armsOf(type).filter(({ dormant }) => !dormant)) {
    const kind = { shape: 'object', map: 'object', const: 'string' }[arm.kind] ?? arm.kind;
    const values = arm.kind === 'const' ? [arm.value] : arm.values;
    for (const fact of values?.map((value) => `"${value}"`) ?? [arm.base64 ? 'base64' : kind])
      facts.add(`${path} ${fact}`);
    if (arm.items && !(arm.kind === 'map' && arm.items.kind === 'any'))
      ourFacts(arm.items, `${path}.*`, facts);
    for (const member of arm.members?.filter(({ dormant }) => !dormant) ?? []) {
      if (member.required) facts.add(`${path}.${member.name} required`);
      ourFacts(member.type, `${path}.${member.name}`, facts);
    }
  }
  return facts;
}

function theirFacts(definitions, schema, path, facts) {
  const name = schema.$ref?.split('/').pop();
  if (name === 'JSONObject') return facts.add(`${path} object`);
  if (name) return theirFacts(definitions, definitions[name], path, facts);
  const parts = schema.anyOf ?? schema.allOf;
  for (const part of parts ?? []) theirFacts(definitions, part, path, facts);
  if (parts) return facts;
  const values = schema.enum ?? (schema.const && [schema.const]);
  for (const fact of values?.map((value) => `"${value}"`) ??
    [schema.format === 'byte' ? 'base64' : (schema.type ?? 'any')].flat())
    facts.add(`${path} ${fact}`);
  const inner = schema.items ?? schema.additionalProperties;
  if (Object.keys(inner ?? {}).length > 0) theirFacts(definitions, inner, `${path}.*`, facts);
  for (const [key, member] of Object.entries(schema.properties ?? {})) {
    if (schema.required?.includes(key)) facts.add(`${path}.${key} required`);
    theirFacts(definitions, member, `${path}.${key}`, facts);
  }
  return facts;
}

describe.each(REVISIONS)('%s', (revision) => {
  const official = JSON.parse(readFileSync(join(DATA, 'mcp-schema', `${revision}.json`), 'utf8'));
  const definitions = official.$defs ?? official.definitions;
  const catalogue = loadCatalogue([revision]);
  const listed = ['ClientRequest', 'ClientNotification', 'ServerRequest', 'ServerNotification'].flatMap(
    (group) => {
      const names =
        definitions[group]?.anyOf?.map(({ $ref }) => $ref.split('/').pop()) ??
        (definitions[group] ? [group] : []);
      return names.map((name) => ({ name, group, method: definitions[name].properties.method.const }));
    },
  );

  test('the methods, their kinds and their senders', () => {
    const ours = [...catalogue.methods.values()].flatMap(({ name, from, result }) =>
      from.map((side) => `${name} ${side}${result ? 'request' : 'notification'}`),
    );
    expect(ours.sort()).toEqual(listed.map(({ method, group }) => `${method} ${group.toLowerCase()}`).sort());
  });

  test('every member of every params and result', () => {
    const [ours, theirs] = [new Set(), new Set()];
    for (const { name, method } of listed) {
      const { params, result, paramsRequired } = catalogue.methods.get(method);
      const request = definitions[name];
      // The catalogue asks for params only where they have a required member, which 2025-11-25 took from this one.
      if (method !== 'notifications/cancelled' || revision !== '2025-11-25')
        expect([method, paramsRequired]).toEqual([method, request.required.includes('params')]);
      ourFacts(params, `${method} params`, ours);
      theirFacts(definitions, request.properties.params, `${method} params`, theirs);
      if (!result) continue;
      ourFacts(result, `${method} result`, ours);
      const stem = name.replace(/Request$/, '');
      const answer =
        definitions[`${stem}ResultResponse`]?.properties.result ??
        definitions[`${stem}Result`] ??
        definitions.EmptyResult;
      const canBeTask = [...theirs].includes(`${method} params.task object`);
      for (const schema of canBeTask ? [answer, definitions.CreateTaskResult] : [answer])
        theirFacts(definitions, schema, `${method} result`, theirs);
    }
    // The schema gives `resultType` as any string, and its value only in prose.
    const only = (some, others) =>
      [...some].filter(
        (fact) =>
          !others.has(fact) &&
          !fact.endsWith('"input_required"') &&
          !DEPARTURES.some(([pattern]) => pattern.test(fact)),
      );
    expect(theirs.size).toBeGreaterThan(250);
    expect({ missing: only(theirs, ours), invented: only(ours, theirs) }).toEqual({
      missing: [],
      invented: [],
    });
  });
});

test('there are 34 methods', () => expect(loadCatalogue(REVISIONS).methods.size).toBe(34));
