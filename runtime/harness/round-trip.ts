import type { Plan } from '../../generator/ir/plan.js';
import type { Codec, Context, Frame, Loss, ReceivedFrame } from '../codec/codec.js';
import { difference, findPath, formatPath } from '../json-value.js';
import { TransportError } from '../errors.js';
import type { Message } from '../mcp/message.js';
import { expectSame, preview, Violation } from './expect.js';
import { frameDifference } from './interpreter/compare.js';
import { receive, send } from './interpreter/index.js';
import { isWithin } from './interpreter/json.js';
import type { PlannedLoss, Received, Rejection } from './interpreter/verdict.js';
import { afterLosses } from './mutate.js';
import type { Sample } from './samples.js';

// Holds a codec to what the interpreter of its plan says.

export type Trip =
  | { outcome: 'carried'; frame: Frame; arrives: Message; losses: Loss[] }
  | { outcome: 'dropped'; losses: Loss[] }
  | { outcome: 'refused'; error: TransportError };

/** What a codec returns, or the `TransportError` that it throws. */
export function outcomeOf<T>(name: string, step: () => T): T | TransportError {
  try {
    return step();
  } catch (error) {
    // A TypeError or ReferenceError under the wrapper would be a slip in the codec, and not a verdict on its input.
    const isSlip = [TypeError, ReferenceError].some(
      (kind) => (error as Error | undefined)?.cause instanceof kind,
    );
    if (error instanceof TransportError && !isSlip) return error;
    throw new Violation(
      name,
      `the codec failed with ${String((error as Error | undefined)?.cause ?? error)}`,
    );
  }
}

function expectLosses(name: string, expected: PlannedLoss[], actual: Loss[]): void {
  const isSame = ({ path, steps, reason, orReasons = [], becomes }: PlannedLoss, loss: Loss): boolean =>
    loss.path === path &&
    [reason, ...orReasons].includes(loss.reason) &&
    !difference([loss.steps, loss.becomes], [steps, becomes]);
  const describe = ({ reason, becomes }: Loss): string => `"${reason}", which leaves ${preview(becomes)}`;
  const undeclared = actual.find((loss) => !expected.some((planned) => isSame(planned, loss)));
  if (undeclared)
    throw new Violation(name, `the mapping has no such loss here: ${describe(undeclared)}`, undeclared.path);
  const unreported = expected.find((planned) => !actual.some((loss) => isSame(planned, loss)));
  if (unreported)
    throw new Violation(name, `a loss was not reported: ${describe(unreported)}`, unreported.path);
}

function expectRefusal(
  name: string,
  { kind, reason, paths, isDeclared }: Rejection,
  error: TransportError,
): void {
  const places = paths.map(formatPath);
  if (error.kind !== kind)
    throw new Violation(name, `the error is ${error.kind}, and should be ${kind}: ${error.message}`);
  if (places.length > 0 && !places.includes(error.path!))
    throw new Violation(name, `the refusal names another place: ${error.message}`, places.at(-1));
  if (isDeclared && !error.message.includes(reason))
    throw new Violation(name, `the refusal should say "${reason}": ${error.message}`, error.path);
}

/** Has a codec read a frame, and holds it to what the plan says that the frame is. */
export function expectReading(
  codec: Codec,
  plan: Plan,
  name: string,
  frame: ReceivedFrame,
  context: Context,
): Received {
  const expected = receive(plan, frame, context);
  const losses: Loss[] = [];
  let relatedId: unknown;
  const listening: Context = {
    ...context,
    onLoss: (loss) => losses.push(loss),
    onRelatedId: (id) => (relatedId ??= id),
  };
  const actual = outcomeOf(name, () => codec.fromFrame(frame, listening));
  if (expected.outcome === 'read') {
    if (actual instanceof TransportError)
      throw new Violation(name, `the frame is sound, but decode says: ${actual.message}`);
    expectSame(name, expected.message, actual);
    const unset = findPath(actual, (value) => value === undefined);
    if (unset)
      throw new Violation(name, 'a member that should be absent is there as undefined', formatPath(unset));
    expectLosses(name, expected.losses, losses);
    expectSame(`${name}: the related id`, expected.relatedId, relatedId);
    return expected;
  }
  const { kind, reason, isDeclared } = expected.rejection;
  if (!(actual instanceof TransportError))
    throw new Violation(name, `the frame is ${kind} (${reason}), but it was decoded to ${preview(actual)}`);
  // A frame with several faults may be turned away for any of them, but only a sound frame is refused by a rule.
  const allowed = kind === 'refused' ? [kind] : ['malformed', 'too-large', 'refused'];
  if (!allowed.includes(actual.kind))
    throw new Violation(
      name,
      `the frame is ${kind} (${reason}), but it is called ${actual.kind}: ${actual.message}`,
    );
  // A rule of the mapping refuses one member, such as `$.params.task`, and the error must say which.
  if (isDeclared && !actual.path)
    throw new Violation(name, `a rule refuses the frame (${reason}), but the error has no path`);
  return expected;
}

/** Sends a message through a codec, and holds its fate, route, bytes and losses to the plan. */
export function roundTrip(
  codec: Codec,
  plan: Plan,
  { name, message }: Pick<Sample, 'name' | 'message'>,
  context: Context,
): Trip {
  const expected = send(plan, message, context);
  const losses: Loss[] = [];
  const frame = outcomeOf(name, () =>
    codec.toFrame(message, { ...context, onLoss: (loss) => losses.push(loss) }),
  );
  if (frame instanceof TransportError) {
    if (expected.outcome !== 'refused')
      throw new Violation(
        name,
        `the mapping says that it is ${expected.outcome}, but encode says: ${frame.message}`,
        frame.path,
      );
    // A message that is also too deep may be turned away for that.
    const isTooDeep = frame.kind === 'too-large' && !isWithin(message, plan.limits.depth);
    if (!isTooDeep) expectRefusal(name, expected.refusal, frame);
    return { outcome: 'refused', error: frame };
  }
  const outcome = frame ? 'carried' : 'dropped';
  if (expected.outcome === 'refused') {
    const { reason, paths } = expected.refusal;
    throw new Violation(
      name,
      `it was ${outcome}, but the mapping refuses it: ${reason}`,
      paths[0] && formatPath(paths.at(-1)!),
    );
  }
  if (expected.outcome !== outcome)
    throw new Violation(name, `it was ${outcome}, but the mapping says that it is ${expected.outcome}`);
  expectLosses(name, expected.losses, losses);
  if (!frame || expected.outcome === 'dropped') return { outcome: 'dropped', losses };
  const wrong = frameDifference(plan, expected.frame, frame, context);
  if (wrong) throw new Violation(name, `the frame is not the mapping's: ${wrong}`);
  const received = expectReading(codec, plan, name, frame, context);
  if (received.outcome !== 'read')
    throw new Violation(name, `its own frame does not decode: ${received.rejection.reason}`);
  const arrives = received.message as Message;
  expectSame(name, afterLosses(message, losses), arrives);
  return { outcome: 'carried', frame, arrives, losses };
}
