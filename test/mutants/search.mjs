// Looks for an input on which a mutant and the original differ. It uses none of the harness's checks.
import { hash } from 'node:crypto';
import { createContext, Script } from 'node:vm';
import ts from 'typescript';
import { changedFrames, framesOf } from './frames.mjs';
import { baseMessages, changedMessages, firstTimes, placesOf } from './messages.mjs';
import { shuffle } from './mutations.mjs';
import { bundle, load } from './subject.mjs';

const BATCH = 200;
const BATCH_LIMIT_MS = 1500;

/** As JSON, but it shows bytes in hex, and also what JSON would hide. */
export function show(value) {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value);
  if (value instanceof Uint8Array) return `<${Buffer.from(value).toString('hex')}>`;
  if (Array.isArray(value)) return `[${value.map(show)}]`;
  return `{${Object.keys(value).map((key) => `${key}:${show(value[key])}`)}}`;
}

/** What a caller can see of one input. The wording of an error is kept apart, as it is not behaviour. */
function observe(codec, { message, frame, context }) {
  const seen = {};
  const heard = {
    ...context,
    onLoss: (loss) => (seen.losses ??= []).push(loss),
    onRelatedId: (id) => (seen.relatedId = id),
  };
  let wording = '';
  try {
    seen.gives = frame ? codec.fromFrame(frame, heard) : codec.toFrame(message, heard);
  } catch (error) {
    // Nothing arrives, so nothing was lost on the way.
    delete seen.losses;
    seen.throws = [error.kind ?? error.name, error.path];
    wording = error.message;
  }
  if (frame) {
    const { id, kind } = codec.identify(frame.bytes, frame.bytes, context);
    seen.identify = [id, kind];
  }
  return { behaviour: show(seen), wording };
}

const digest = (text) => hash('md5', text, 'base64');

const isPlainList = (node) =>
  ts.isArrayLiteralExpression(node) &&
  node.elements.every((each) => ts.isLiteralExpression(each) || isPlainList(each));

/** The edits that call `reach(number)` whenever the node could matter. */
function probeFor(node, number) {
  const isList = (each) => ts.isPropertyAssignment(each) && isPlainList(each.initializer);
  const holder = ts.findAncestor(
    node,
    (each) =>
      (ts.isStatement(each) && each.parent.statements) ||
      (isList(each) && each !== node && each.name !== node && !ts.findAncestor(each, ts.isFunctionLike)),
  );
  const file = node.getSourceFile().fileName;
  const at = (start, text, end = start) => ({ file, start, end, text });
  if (!isList(holder)) return { holder, edits: [at(holder.getStart(), `reach(${number});`)] };
  // A list in a table becomes a getter, so that looking it up counts as reaching it.
  const opening = `get ${holder.name.getText()}() { reach(${number}); return `;
  return {
    holder,
    edits: [at(holder.getStart(), opening, holder.initializer.getStart()), at(holder.end, '}')],
  };
}

function corpus(subject, codec, random) {
  const bases = baseMessages(subject, codec, random);
  const places = placesOf(bases, codec);
  const messages = [...changedMessages(subject, bases, places, random)];
  const frames = framesOf(codec, bases);
  const isNew = firstTimes();
  const written = framesOf(codec, messages).filter(({ frame, context }) =>
    isNew(digest(show([frame, context.from, context.plainNumbers]))),
  );
  const changed = [...changedFrames(subject, codec, frames, places, random)];
  return shuffle([...bases, ...messages, ...frames, ...written, ...changed], random);
}

const sandbox = createContext({});
const callStep = new Script('step()');

function endsInTime(step) {
  sandbox.step = step;
  try {
    callStep.runInContext(sandbox, { timeout: BATCH_LIMIT_MS });
    return true;
  } catch (error) {
    if (error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  }
}

/** Notes what the original does with each input, and which inputs reach the edits of each mutant. */
export async function prepareSearch(subject, mutants, random) {
  const original = load(await bundle(subject));
  const inputs = corpus(subject, original, random);

  const probes = new Map();
  const probeOf = ({ node }) => {
    const { holder, edits } = probeFor(node, probes.size);
    if (!probes.has(holder)) probes.set(holder, { edits, reachedBy: [] });
    return probes.get(holder);
  };
  for (const { edits } of mutants) edits.forEach(probeOf);
  const numbered = [...probes.values()];
  const LOADING = -1;
  let current = LOADING;
  const probeEdits = numbered.flatMap(({ edits }) => edits);
  const probed = load(await bundle(subject, probeEdits), (number) => {
    const { reachedBy } = numbered[number];
    if (reachedBy.at(-1) !== current) reachedBy.push(current);
  });
  const expected = inputs.map((input, index) => {
    current = index;
    const { behaviour, wording } = observe(probed, input);
    return { behaviour: digest(behaviour), wording };
  });

  function compare(codec, indexes) {
    let finding = { change: 'none' };
    let next = 0;
    const isOpen = () => next < indexes.length && finding.change !== 'behaviour';
    const found = (change, mutant) => ({ change, input: inputs[indexes[next]], mutant });
    const batch = () => {
      for (const end = next + BATCH; next < end && isOpen(); next++) {
        const seen = observe(codec, inputs[indexes[next]]);
        const { behaviour, wording } = expected[indexes[next]];
        if (digest(seen.behaviour) !== behaviour) finding = found('behaviour', seen);
        else if (seen.wording !== wording) finding = found('wording', seen);
      }
    };
    while (isOpen()) {
      // A busy machine can hold up a batch, but only a loop uses all of its time on the first input.
      const first = next;
      if (!endsInTime(batch) && next === first) finding = found('behaviour', { behaviour: 'never returns' });
    }
    return { ...finding, original: finding.input && observe(original, finding.input) };
  }

  const everything = [...inputs.keys()];
  const control = compare(original, everything.slice(0, 20_000));
  if (control.change !== 'none') throw new Error(`the codec differs from itself on ${show(control.input)}`);

  return {
    size: inputs.length,
    /** The finding's `change` is `behaviour`, `wording` or `none`. */
    search({ edits }, script) {
      const reached = new Set(edits.flatMap((edit) => probeOf(edit).reachedBy));
      return compare(load(script), reached.has(LOADING) ? everything : [...reached]);
    },
  };
}
