import type { Codec, Context, Frame, Loss } from '../codec/codec.js';
import { parsePath } from '../codec/json-value.js';
import { TransportError } from '../errors.js';
import type { Message, RequestId } from '../message.js';
import type { DeclaredMapping } from './declared.js';
import { expectSame, valueAt, Violation } from './expect.js';
import { replaceAt } from './mutate.js';
import type { Sample } from './samples.js';

/** The message as it arrives after its declared losses. */
function afterLosses(message: Message, losses: Loss[]): Message {
  const depthFirst = ({ steps: a }: Loss, { steps: b }: Loss): number =>
    b.length - a.length || Number(b.at(-1)) - Number(a.at(-1)) || 0;
  return losses
    .toSorted(depthFirst)
    .reduce((changed, { steps, becomes }) => replaceAt(changed, steps, becomes), message);
}

export function contextOf({ from, method, revision, message }: Sample): Context {
  // A notification's own method is not that of a call.
  return {
    from,
    method: message.method === undefined ? method : undefined,
    revision,
    id: message.id as RequestId | undefined,
  };
}

export type Trip =
  | { outcome: 'carried'; frame: Frame; arrives: Message; losses: Loss[] }
  | { outcome: 'dropped'; losses: Loss[] }
  | { outcome: 'refused'; error: TransportError };

/** Sends a message through a codec, and holds it to laws 1 and 2. */
export function roundTrip(
  codec: Codec,
  mapping: DeclaredMapping,
  sample: Sample,
  context = contextOf(sample),
): Trip {
  const { name, message } = sample;
  const losses: Loss[] = [];
  let frame: Frame | undefined;
  try {
    frame = codec.toFrame(message, { ...context, onLoss: (loss) => losses.push(loss) });
  } catch (error) {
    if (!(error instanceof TransportError))
      throw new Violation(name, `encode threw something other than a TransportError: ${String(error)}`);
    if (error.kind === 'refused' && (error.cause || !error.path))
      throw new Violation(name, `the refusal names no path: ${error.message}`);
    // Where other methods are dropped, a request for one is refused, as it would never be answered.
    const isUndroppable = message.id !== undefined && mapping.otherMethods.fate === 'drop';
    const isDeclared = mapping.losses.some(
      ({ effect, reason }) => (effect === 'refused' || isUndroppable) && error.message.includes(reason),
    );
    if (
      error.kind === 'refused' &&
      mapping.embeds &&
      !isDeclared &&
      !mapping.methods.some(({ rpc }) => rpc)
    ) {
      throw new Violation(name, `refused, though the mapping can embed it: ${error.message}`, error.path);
    }
    return { outcome: 'refused', error };
  }
  const isLocal = (): boolean =>
    mapping.lifecycle?.local.includes(message.method as string) ||
    mapping.methods.some((method) => method.name === message.method && method.fate === 'local');
  const undeclared = losses.find((loss) => !mapping.losses.some(({ reason }) => reason === loss.reason));
  if (undeclared && (frame || !isLocal()))
    throw new Violation(name, `a loss that the mapping does not list: ${undeclared.reason}`, undeclared.path);
  if (!frame) return { outcome: 'dropped', losses };
  let arrives: Message;
  try {
    arrives = codec.fromFrame(frame, context);
  } catch (error) {
    throw new Violation(name, `its own frame does not decode: ${(error as Error).message}`);
  }
  expectSame(name, afterLosses(message, losses), arrives);
  return { outcome: 'carried', frame, arrives, losses };
}

const MOST_CUTS = 60;

/** The sample without the parts that the mapping refuses, if what is left is carried. */
export function carriedPart(
  codec: Codec,
  mapping: DeclaredMapping,
  sample: Sample,
): (Extract<Trip, { outcome: 'carried' }> & { sample: Sample }) | undefined {
  for (let cuts = 0, current = sample; cuts < MOST_CUTS; cuts++) {
    const trip = roundTrip(codec, mapping, current);
    if (trip.outcome === 'carried') return { sample: current, ...trip };
    let path = trip.outcome === 'refused' ? parsePath(trip.error.path ?? '$') : [];
    while (path.length > 0 && valueAt(current.message, path) === undefined) path = path.slice(0, -1);
    if (path.length < 2) return undefined;
    current = { ...current, message: replaceAt(current.message, path, undefined) };
  }
  return undefined;
}
