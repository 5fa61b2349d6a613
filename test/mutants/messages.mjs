// Messages on which a mutant is compared with the original. Each input is `{ message, context }`.
import { loadCatalogue } from '../../dist/runtime/mcp/catalogue/load.js';
import { isObject, parsePath, visit } from '../../dist/runtime/json-value.js';
import { mutate, replaceAt } from '../../dist/runtime/harness/mutate.js';
import { errorSamples, methodSamples } from '../../dist/runtime/harness/samples.js';
import { MAX_DEPTH } from '../../dist/runtime/limits.js';

const nested = (levels, wrap) => Array.from({ length: levels }).reduce(wrap, 0);

/** The first removes a member. */
const ODD_VALUES = [
  ...[undefined, null, true, false, 0, 1, -1, 0.5, 2 ** 31, 1e300, 2n ** 63n],
  ...['', 'x', 'aGk=', '\ud800', [], [null], [''], [{}], {}, { extra: 1 }],
];

/** These try the limits of an encoding, so they go at few places. */
const EXTREME_VALUES = [
  ...[-0, NaN, Infinity, 0.1, 2 ** 53, 1e21, 5n, new Date(0), Object.create(null), [undefined], () => 0],
  ...[32n, 53n, 63n, 64n].flatMap((bits) => [-1n, 0n, 1n].flatMap((d) => [2n ** bits + d, d - 2n ** bits])),
  ...[23, 24, 255, 256, 65536].flatMap((length) => ['x'.repeat(length), { ['x'.repeat(length)]: 1 }]),
  ...[{ '\ud800': 1 }, { id: 1, a: 2 }, { a: 2, id: 1 }, { 1: 1 }, JSON.parse('{"__proto__":1}')],
  ...[0, 1, 2, 3, 4, 5].flatMap((less) => [
    nested(MAX_DEPTH + 1 - less, (inner) => [inner]),
    nested(MAX_DEPTH + 1 - less, (inner) => ({ inner })),
  ]),
];

const ERROR_CODES = [-32700, -32600, -32601, -32602, -32603, -32000, -32002, -32020, -32021, -32022, -32042];

const valueAt = (root, path) => path.reduce((value, key) => value?.[key], root);

/** Returns a function that is true the first `most` times that it is given a key. */
export function firstTimes(most = 1) {
  const counts = new Map();
  return (key) => counts.set(key, (counts.get(key) ?? 0) + 1).get(key) <= most;
}

function inputOf({ from, method, revision, message }) {
  const context = { from, revision, id: message.id, method: message.method ? undefined : method };
  return { message, context };
}

function catalogueInputs({ revisions, extensions }, random) {
  const style = (percent) => ({
    includes: (depth) => depth < 9 && random.chance(percent),
    choose: (count) => random.below(count),
    length: () => 1 + random.below(2),
  });
  return revisions.flatMap((revision) => {
    const catalogue = loadCatalogue([revision], extensions);
    const drawn = methodSamples(catalogue, [10, 30, 30, 50, 50, 70, 70, 90].map(style));
    const samples = [...methodSamples(catalogue), ...drawn].flatMap((each) => [
      ...each.calls,
      ...each.results,
    ]);
    return [...samples, ...errorSamples(catalogue)].map(inputOf);
  });
}

/** Errors and unknown methods on each call, and a message for each path that the codec lists in a table. */
function otherInputs({ mapping, sources }) {
  const methods = [...mapping.methods.map(({ name }) => name), 'example/unknown'];
  const bodies = [
    ...ERROR_CODES.map((code) => ({ id: 1, error: { code, message: 'no' } })),
    { id: 'a', error: { code: 1, message: 'no', data: { why: 1 } } },
    { id: 1, result: {} },
  ];
  const inputs = methods.flatMap((method) =>
    ['client', 'server'].flatMap((from) =>
      [...bodies, { method }, { id: 1, method }].map((body) => ({ from, method, body })),
    ),
  );
  const paths =
    Object.values(sources)
      .join()
      .match(/\[\s*'(params|result)'(,\s*'[^']*')+/g) ?? [];
  for (const path of paths) {
    const steps = [...path.matchAll(/'([^']*)'/g)].map(([, step]) => step);
    const body = steps.reduceRight((inner, step) => (step === '*' ? [inner] : { [step]: inner }), 'aGk=');
    inputs.push({ from: 'server', body: { id: 1, ...body } });
  }
  return inputs.map(({ body, ...rest }) => inputOf({ ...rest, message: { jsonrpc: '2.0', ...body } }));
}

/** Cuts out what the codec refuses, so that a change elsewhere in the message is not hidden by that. */
function withoutRefused(codec, { message, context }) {
  for (;;) {
    try {
      codec.toFrame(message, context);
      return { message, context };
    } catch (error) {
      const path = parsePath(error.path ?? '$');
      while (valueAt(message, path) === undefined) path.pop();
      if (path.length < 2) return [];
      message = replaceAt(message, path, undefined);
    }
  }
}

function wayOf(codec, { message, context }) {
  try {
    return codec.toFrame(message, context) ?? { route: 'dropped' };
  } catch {
    return { route: 'refused' };
  }
}

/** Each call has its own writer and reader for the notifications that its stream carries. */
function* duringEachCall({ mapping }, codec, inputs) {
  const isNew = firstTimes(2);
  for (const input of inputs) {
    const { message, context } = input;
    const { rpc, route } = wayOf(codec, input);
    if (!rpc || route !== 'typed' || !message.method || context.from !== 'server') continue;
    if (!isNew([message.method, Object.keys(message)].join())) continue;
    const moved = mapping.methods.map(({ name }) => ({ message, context: { ...context, method: name } }));
    yield* moved.filter((each) => wayOf(codec, each).route === 'typed');
  }
}

/** A writer may know members that no sample has. They are added to objects that have most of its other members. */
function withOtherMembers({ sources }, inputs) {
  const functions = Object.values(sources).flatMap((code) => code.split('\nfunction '));
  const lists = functions.map((code) => [...code.matchAll(/key === '([^']+)'/g)].map(([, name]) => name));
  const [isNewObject, isNewMember] = [firstTimes(), firstTimes()];
  const added = [];
  for (const { message, context } of inputs) {
    visit(message, (value, path) => {
      if (path.length === 0 || !isObject(value)) return;
      const keys = Object.keys(value);
      const where = path.length === 1 ? (message.method ?? context.method) : path.at(-1);
      if (!isNewObject([where, keys].join())) return;
      const fits = (names) => keys.length > names.length / 2 && keys.every((key) => names.includes(key));
      for (const names of lists.filter(fits)) {
        for (const name of names.filter(
          (each) => !keys.includes(each) && isNewMember([where, names, each].join()),
        ))
          for (const member of ['aGk=', 1, true, {}])
            added.push({ message: replaceAt(message, [...path, name], member), context });
      }
    });
  }
  return added;
}

function smallestFirst(inputs) {
  const byText = new Map(inputs.map((input) => [JSON.stringify(input), input]));
  return [...byText].sort(([a], [b]) => a.length - b.length).map(([, input]) => input);
}

/** The whole messages from which all other inputs are made. */
export function baseMessages(subject, codec, random) {
  const samples = [...catalogueInputs(subject.mapping, random), ...otherInputs(subject)];
  const inputs = smallestFirst([...samples, ...samples.flatMap((input) => withoutRefused(codec, input))]);
  const typed = inputs.filter((input) => wayOf(codec, input).route === 'typed');
  return [...inputs, ...duringEachCall(subject, codec, inputs), ...withOtherMembers(subject, typed)];
}

/** Each kind of place, in the smallest message that has it, and the values seen under each name. */
export function placesOf(bases, codec) {
  const [isNew, isNewValue] = [firstTimes(), firstTimes()];
  const places = [];
  const valuesByName = new Map();
  for (const base of bases) {
    const { message, context } = base;
    const { route, rpc } = wayOf(codec, base);
    const kind = [context.from, message.method ?? context.method, Object.keys(message), route, rpc].join();
    visit(message, (value, path) => {
      const steps = path.map((step) => String(step).replace(/^(key)?\d+$/, '*'));
      const holder = valueAt(message, path.slice(0, -1));
      const name = steps.at(-1);
      if (typeof value === 'string' && isNewValue(`${name} ${value}`))
        valuesByName.set(name, [...(valuesByName.get(name) ?? []), value]);
      // What a message is matters only near its root. Deeper down, many methods share their types.
      const isDeep = path.length > (steps[1] === '_meta' ? 2 : 4) || (route !== 'typed' && path.length > 1);
      const where = isDeep ? [route, ...steps.slice(-3)] : [kind, ...steps];
      const arms = [holder, value].map((each) => [each?.type, each?.mode, each?.method, typeof each?.blob]);
      if (isNew([where, arms, typeof value, Array.isArray(value)].join()))
        places.push({ ...base, path: [...path], value });
    });
  }
  return places.map((place) => ({ ...place, namesakes: valuesByName.get(place.path.at(-1)) ?? [] }));
}

function* changesAt({ value, namesakes }) {
  yield* ODD_VALUES;
  yield* namesakes.slice(0, 10);
  if (Array.isArray(value)) yield* [[...value, ...value], [...value, null], value[0]];
  if (!isObject(value)) return;
  yield [value];
  for (const name of ['extra', 'id', 'method', 'params', 'result', 'error', 'text', 'blob', 'type'])
    if (!(name in value)) yield { ...value, [name]: 'aGk=' };
  // SDKs leave members undefined, which JSON leaves out.
  for (const name of ['extra', ...Object.keys(value)]) yield { ...value, [name]: undefined };
}

/** The same input with each part of its context changed. */
export function inOtherContexts(input) {
  const from = input.context.from === 'client' ? 'server' : 'client';
  const changes = [{ from }, { id: undefined }, { revision: undefined }, { relatedId: 7 }];
  const methods = [undefined, 'tools/call', 'subscriptions/listen'].map((method) => ({ method }));
  return [...changes, ...methods].map((change) => ({ ...input, context: { ...input.context, ...change } }));
}

export function* changedMessages({ mapping }, bases, places, random) {
  const takesExtremes = firstTimes(2);
  for (const place of places) {
    const { message, context, path } = place;
    for (const value of changesAt(place)) yield { message: replaceAt(message, path, value), context };
    if (path.length === 0) yield* inOtherContexts({ message, context });
    if (path.length === 0 && message.method && message.id === undefined)
      for (const { name } of mapping.methods) yield { message, context: { ...context, method: name } };
    if (!takesExtremes(typeof place.value === 'number' ? path.at(-1) : path.length)) continue;
    for (const value of EXTREME_VALUES) {
      for (const plainNumbers of [undefined, true])
        yield { message: replaceAt(message, path, value), context: { ...context, plainNumbers } };
    }
  }
  for (let count = 0; count < 5000; count++) {
    const { message, context } = random.pick(bases);
    yield { message: mutate(mutate(message, random), random), context };
  }
}
