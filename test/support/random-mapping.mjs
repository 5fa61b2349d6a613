import { join } from 'node:path';
import { loadCatalogue } from '../../dist/runtime/catalogue/load.js';
import { Random } from '../../dist/runtime/harness/random.js';
import { writeFiles } from './processes.mjs';

const REVISIONS = ['2025-11-25', '2026-07-28'];
const catalogue = loadCatalogue(REVISIONS);
const METHODS = [...catalogue.methods.values()].filter(
  ({ result, from }) => result && from.includes('client'),
);
const INTEGERS = ['int32', 'int64', 'uint32', 'uint64', 'sint32', 'sint64', 'fixed32', 'sfixed64'];

/** Writes a proto that roughly follows MCP's types, as an author with random habits would. */
class Author {
  messages = [];
  rules = {};

  constructor(random) {
    this.random = random;
  }

  message(lines, rule = {}) {
    const name = `M${this.messages.length}`;
    this.messages.push(`message ${name} {\n${lines.map((line) => `  ${line}\n`).join('')}}`);
    this.rules[name] = rule;
    return name;
  }

  type(type, depth) {
    const { random } = this;
    if (type.kind === 'boolean') return 'bool';
    if (type.kind === 'integer') return random.pick(INTEGERS);
    if (type.kind === 'number') return random.pick(['double', 'float', 'int32']);
    if (type.kind === 'string') return random.chance(type.base64 ? 80 : 10) ? 'bytes' : 'string';
    if (type.kind === 'shape' && depth < 4 && random.chance(85)) return this.shape(type, depth + 1);
    const arms =
      type.kind === 'union' && depth < 4
        ? type.arms.filter(({ kind }) => kind !== 'array' && kind !== 'null' && random.chance(80))
        : [];
    if (arms.length === 0)
      return random.pick([
        'string',
        'bytes',
        'google.protobuf.Value',
        ...(type.kind === 'object' ? ['google.protobuf.Struct'] : []),
      ]);
    const lines = arms.map(
      (arm, index) =>
        `${arm.kind === 'shape' ? this.shape(arm, depth + 1) : this.type(arm, depth)} arm${index} = ${index + 1};`,
    );
    const fields = Object.fromEntries(
      arms.map((arm, index) => [`arm${index}`, { json: '.', when: arm.name ?? arm.kind }]),
    );
    return this.message(random.chance(70) ? ['oneof kind {', ...lines, '}'] : lines, { fields });
  }

  shape(shape, depth, members = shape.members) {
    const { random } = this;
    const rule = { fields: {}, refuse: {}, drop: {} };
    const lines = [];
    const add = (type, fieldRule) => {
      rule.fields[`f${lines.length}`] = fieldRule;
      lines.push(`${type} f${lines.length} = ${lines.length + 1};`);
    };
    const place = ({ name, type, required }, path) => {
      const json = path + name;
      if (type.kind === 'const' || (!required && random.chance(25))) return;
      if (type.kind === 'shape' && !path && random.chance(15))
        return type.members.forEach((inner) => place(inner, `${json}.`));
      const isCollection = (type.kind === 'array' || type.kind === 'map') && random.chance(85);
      const item = this.type(isCollection ? type.items : type, depth);
      const label = isCollection ? 'repeated ' : random.chance(40) ? 'optional ' : '';
      add(isCollection && type.kind === 'map' ? `map<string, ${item}>` : label + item, {
        json,
        zero: random.pick(['absent', 'value']),
      });
      rule[random.pick(['refuse', 'drop'])][json] = 'it does not fit';
    };
    const split = members.length > 2 && random.chance(20) ? 2 : 0;
    if (split) add(this.shape(shape, depth + 1, members.slice(0, split)), { json: '.' });
    for (const member of members.slice(split)) place(member, '');
    if (members === shape.members && random.chance(35)) add('string', { rest: true });
    return this.message(lines, rule);
  }
}

/** Returns the path of the mapping. Some are meant not to build. */
export function randomMapping(folder, seed) {
  const random = new Random(seed);
  const author = new Author(random);
  const methods = [...new Set([0, 1, 2].map(() => random.pick(METHODS)))];
  const payload = (type) => author.shape(type.kind === 'union' ? type.arms.at(-1) : type, 0);
  const types = methods.map(({ params, result }) => [payload(params), payload(result)]);
  const isCalls = random.chance(40);
  const mapping = {
    name: `m${seed}`,
    mcp: REVISIONS,
    encoding: { protobuf: `m${seed}.proto` },
    binding: isCalls ? 'grpc-calls' : 'grpc',
    zero: 'absent',
  };
  mapping[random.pick(['drop', 'refuse'])] = { '**.*': 'no field' };
  mapping.methods = { '*': { refuse: 'not offered' } };
  methods.forEach(({ name }, index) => (mapping.methods[name] = { rpc: `R${index}` }));
  let rpcs = methods.map((_, index) => `rpc R${index}(${types[index][0]}) returns (${types[index][1]});`);
  if (!isCalls) {
    mapping.methods = { '*': mapping.methods['*'] };
    const arms = methods.flatMap(({ name }, index) =>
      ['request', 'result'].map((role, side) => [types[index][side], { [role]: name }]),
    );
    arms.push(
      [author.shape(catalogue.type('Error'), 0), { json: 'error' }],
      ...(random.chance(40) ? [['string', { json: '.' }]] : []),
    );
    const lines = arms.map(([type], index) => `${type} a${index} = ${index + 14};`);
    const fields = Object.fromEntries(arms.map(([, rule], index) => [`a${index}`, rule]));
    const frame = author.message(
      ['oneof id { sint64 number = 1; string text = 2; }', 'oneof body {', ...lines, '}'],
      { fields },
    );
    rpcs = [`rpc Session(stream ${frame}) returns (stream ${frame});`];
  }
  const proto = `syntax = "proto3";\nimport "google/protobuf/struct.proto";\nservice S {\n${rpcs.join('\n')}\n}\n${author.messages.join('\n')}\n`;
  writeFiles(folder, {
    [`m${seed}.proto`]: proto,
    [`m${seed}.yaml`]: JSON.stringify({ ...mapping, messages: author.rules }, null, 1),
  });
  return join(folder, `m${seed}.yaml`);
}
