import { printJson } from '../codec/json/text.js';
import { difference, findPath, formatPath, isObject, type JsonPath } from '../json-value.js';
import { describeError } from '../errors.js';
import type { Message } from '../mcp/message.js';

/** What went wrong, with the message and the place in it. */
export class Violation extends Error {
  override readonly name = 'Violation';
  readonly subject: string;
  readonly path: string | undefined;

  constructor(subject: string, detail: string, path?: string) {
    super(detail);
    this.subject = subject;
    this.path = path;
  }
}

/** Something that should have happened did not. A check ends there, as each further step could wait as long. */
export class Timeout extends Violation {}

/** The error, with the seed that makes it happen again if it is a violation. */
export function withSeed(error: unknown, seed: number): unknown {
  if (error instanceof Violation) error.message += ` (seed ${seed})`;
  return error;
}

export function preview(value: unknown, longest = 120): string {
  let text = 'nothing';
  try {
    if (value !== undefined) text = printJson(value);
  } catch (error) {
    text = `what JSON cannot hold (${describeError(error)})`;
  }
  return text.length > longest ? `${text.slice(0, longest)}…` : text;
}

export function valueAt(root: unknown, path: JsonPath): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
}

/** Free-form objects, whose members keep their order. */
const ORDERED: JsonPath[] = [
  ['params', 'arguments'],
  ['params', 'metadata'],
  ['params', 'data'],
  ['params', '_meta', 'value'],
  ['params', 'requestedSchema', 'properties'],
  ['result', 'structuredContent'],
  ['result', '_meta', 'value'],
  ['result', 'tools', 0, 'inputSchema', 'properties'],
  ['error', 'data'],
];

export function expectSame(subject: string, expected: unknown, actual: unknown): void {
  const path = difference(expected, actual);
  if (path)
    throw new Violation(
      subject,
      `expected ${preview(valueAt(expected, path))}, but got ${preview(valueAt(actual, path))}`,
      formatPath(path),
    );
}

function hasSameOrder(left: unknown, right: unknown): boolean {
  if (Array.isArray(left) && Array.isArray(right))
    return left.every((item, index) => hasSameOrder(item, right[index]));
  if (!isObject(left) || !isObject(right)) return true;
  const [before, after] = [left, right].map((each) =>
    Object.keys(each).filter((name) => each[name] !== undefined),
  );
  return before!.every((name, index) => name === after![index] && hasSameOrder(left[name], right[name]));
}

/** Only where the member is free-form on the wire too can its order be asked for. */
export function expectSameOrder(subject: string, expected: unknown, actual: unknown): void {
  const path = ORDERED.find((each) => !hasSameOrder(valueAt(expected, each), valueAt(actual, each)));
  if (path) throw new Violation(subject, 'the members came in another order', formatPath(path));
}

/** An SDK can neither check nor print a bigint, though it may equal the number that was sent. */
export function expectNoBigint(subject: string, message: unknown): void {
  const path = findPath(message, (value) => typeof value === 'bigint');
  if (path) throw new Violation(subject, 'a number arrived as a bigint', formatPath(path));
}

/** An SDK tells the kinds of message apart by which members they have, even if one is `undefined`. */
export function expectOneKind(subject: string, message: Message): void {
  const name = (['id', 'method', 'result', 'error'] as const).find(
    (each) => each in message && message[each] === undefined,
  );
  if (name) throw new Violation(subject, 'it arrived with a member that is undefined', formatPath([name]));
}
