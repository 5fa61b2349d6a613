import { printJson } from '../codec/json-text.js';
import { difference, formatPath, visit, type JsonPath } from '../codec/json-value.js';
import { memberAt } from '../message.js';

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

export function preview(value: unknown): string {
  const text = value === undefined ? 'nothing' : printJson(value);
  return text.length > 120 ? `${text.slice(0, 120)}…` : text;
}

export function valueAt(root: unknown, path: JsonPath): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
}

/** Free-form objects, whose members keep their order. */
const ORDERED = [
  ['params', 'arguments'],
  ['result', 'structuredContent'],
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

/** Only where the member is free-form on the wire too can its order be asked for. */
export function expectSameOrder(subject: string, expected: unknown, actual: unknown): void {
  for (const path of ORDERED) {
    const [before, after] = [expected, actual].map((message) => {
      const names: string[] = [];
      visit(memberAt(message, ...path), (_, steps) => names.push(steps.join('.')));
      return names.join();
    });
    if (before !== after) throw new Violation(subject, 'the members came in another order', formatPath(path));
  }
}
