import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileAll } from '../../dist/generator/pipeline/index.js';
import { Report } from '../../dist/generator/diagnostics/report.js';
import { Files } from '../../dist/generator/read/files.js';
import { loadCatalogue } from '../../dist/runtime/mcp/catalogue/load.js';
import { Random } from '../../dist/runtime/harness/random.js';
import { memberAt } from '../../dist/runtime/mcp/message.js';
import { writeFiles } from './processes.mjs';
import { Author } from './random-messages.mjs';

const REVISIONS = ['2025-11-25', '2026-07-28'];
const catalogue = loadCatalogue(REVISIONS);
const METHODS = [...catalogue.methods.values()].filter(
  ({ result, from }) => result && from.includes('client'),
);
const NOT_OFFERED = { '*': { refuse: 'not offered' } };

function idFields({ random, singular }) {
  return random.pick([
    [['oneof id { sint64 number = 1; string text = 2; }'], {}],
    [[`${singular()}string id = 1;`], { id: { as: 'decimal' } }],
    [[`${singular()}${random.pick(['uint64', 'int32', 'fixed64'])} id = 1;`], {}],
  ]);
}

/** An envelope with `arms` in a `oneof` or side by side, and with any of the fields that envelopes tend to have. */
function envelope(author, arms) {
  const { random } = author;
  const [head, fields] = idFields(author);
  const all = [
    ...arms,
    random.chance(80)
      ? [author.shape(catalogue.type('Error'), 0), { json: 'error' }]
      : ['string', { json: 'error' }],
    ...(random.chance(40) ? [['string', { json: '.' }]] : []),
  ];
  const isOneof = random.chance(70);
  const lines = all.map(
    ([type], index) => `${isOneof ? '' : author.optional}${type} a${index} = ${index + 14};`,
  );
  all.forEach(([, rule], index) => (fields[`a${index}`] = rule));
  if (random.chance(20)) {
    head.push(`${author.singular(true)}int32 version = 3;`);
    fields.version = { const: 2 };
  }
  if (arms.some(([, { json }]) => json === 'params')) head.push(`${author.singular()}string method = 4;`);
  return author.message([...head, ...(isOneof ? ['oneof body {', ...lines, '}'] : lines)], {
    fields,
    refuse: { id: 'it does not fit' },
  });
}

function genericEnvelope(author) {
  const holder = () =>
    author.random.pick(['string', 'bytes', 'google.protobuf.Struct', 'google.protobuf.Value']);
  return envelope(author, [
    [holder(), { json: 'params' }],
    [holder(), { json: 'result' }],
  ]);
}

/** The RPCs, and what the mapping says of them. */
function service(author) {
  const { random } = author;
  const stream = (frame) => ({
    rpcs: [`rpc Session(stream ${frame}) returns (stream ${frame});`],
    binding: 'grpc',
    ids: random.pick(['carried', 'numbered']),
    methods: NOT_OFFERED,
  });
  if (random.chance(20)) {
    const frame = genericEnvelope(author);
    const calls = {
      rpcs: [`rpc Call(${frame}) returns (${frame});`],
      binding: 'grpc-calls',
      methods: { '*': { rpc: 'Call' } },
    };
    return random.chance(50) ? calls : { ...stream(frame), methods: undefined };
  }
  const names = [...new Set([0, 1, 2].map(() => random.pick(METHODS)))];
  const payload = (type) => author.shape(type.kind === 'union' ? type.arms.at(-1) : type, 0);
  const methods = names.map(({ name, params, result }) => ({
    name,
    request: payload(params),
    result: payload(result),
  }));
  if (random.chance(60)) {
    const routes = methods.flatMap((method) =>
      ['request', 'result'].map((role) => [method[role], { [role]: method.name }]),
    );
    return stream(envelope(author, routes));
  }
  return {
    rpcs: methods.map(({ request, result }, index) => `rpc R${index}(${request}) returns (${result});`),
    binding: 'grpc-calls',
    methods: {
      ...NOT_OFFERED,
      ...Object.fromEntries(methods.map(({ name }, index) => [name, { rpc: `R${index}` }])),
    },
  };
}

/** The author writes rules without asking if they are needed, so those that the build would reject as idle are removed. */
function writeWithoutIdleRules(path, mapping) {
  for (let isChanged = true; isChanged;) {
    writeFileSync(path, JSON.stringify(mapping, null, 1));
    const report = new Report();
    compileAll([path], [], new Files(report), report);
    const idle = report.diagnostics.filter(
      ({ code, severity, details }) =>
        severity === 'error' && ['no-effect', 'unused-rule'].includes(code) && details.path,
    );
    for (const { details } of idle)
      delete memberAt(mapping, ...details.path.slice(0, -1))?.[details.path.at(-1)];
    isChanged = idle.length > 0;
  }
}

/** Returns the path of the mapping. Some are meant not to build. */
export function randomMapping(folder, seed) {
  const random = new Random(seed);
  const author = new Author(random);
  const { rpcs, ...wire } = service(author);
  const mapping = {
    name: `m${seed}`,
    mcp: REVISIONS,
    encoding: { protobuf: `m${seed}.proto` },
    ...wire,
    zero: 'absent',
    unknownFields: random.pick(['refuse', 'drop']),
    [random.pick(['drop', 'refuse'])]: { '**.*': 'no field', '*': 'no field' },
    messages: author.rules,
  };
  const imports = ['struct', 'duration', 'timestamp', 'wrappers'].map(
    (name) => `import "google/protobuf/${name}.proto";`,
  );
  writeFiles(folder, {
    [`m${seed}.proto`]: [
      author.syntax,
      ...imports,
      'service S {',
      ...rpcs,
      '}',
      ...author.declarations,
      '',
    ].join('\n'),
  });
  const path = join(folder, `m${seed}.yaml`);
  writeWithoutIdleRules(path, mapping);
  return path;
}
