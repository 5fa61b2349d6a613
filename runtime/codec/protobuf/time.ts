import type { Reader } from './reader.js';
import type { Writer } from './writer.js';

// google.protobuf.Duration and Timestamp, which share one layout.

const MAX_DURATION_SECONDS = 315_576_000_000;
const FIRST_SECOND = -62_135_596_800;
const LAST_SECOND = 253_402_300_799;

function writeParts(w: Writer, seconds: number, nanos: number): boolean {
  return (seconds === 0 || w.integer(1, seconds, 'int64')) && (nanos === 0 || w.integer(2, nanos, 'int32'));
}

function readParts(r: Reader, message: string): [seconds: number, nanos: number] {
  let seconds: number | undefined;
  let nanos: number | undefined;
  while (r.more()) {
    const tag = r.tag();
    if (tag === 8) seconds = Number(r.once(seconds).integer('int64'));
    else if (tag === 16) nanos = Number(r.once(nanos).integer('int32'));
    else r.stray(message);
  }
  return [seconds ?? 0, nanos ?? 0];
}

function milliseconds(seconds: number, nanos: number): number {
  return seconds * 1000 + nanos / 1e6;
}

export function writeDurationMs(w: Writer, value: unknown): boolean {
  if (typeof value !== 'number') return w.misfit('expected a number of milliseconds');
  const seconds = Math.trunc(value / 1000);
  const nanos = Math.round((value % 1000) * 1e6);
  const fits = Math.abs(seconds) <= MAX_DURATION_SECONDS && Math.abs(nanos) < 1e9;
  if (!fits || milliseconds(seconds, nanos) !== value)
    return w.misfit('a Duration does not hold this number');
  return writeParts(w, seconds, nanos);
}

export function readDurationMs(r: Reader): number {
  const [seconds, nanos] = readParts(r, 'google.protobuf.Duration');
  const valid = Math.abs(seconds) <= MAX_DURATION_SECONDS && Math.abs(nanos) < 1e9 && seconds * nanos >= 0;
  return valid ? milliseconds(seconds, nanos) : r.fail('the Duration is out of range');
}

/** As protobuf's own JSON has it: in UTC, with 0, 3, 6 or 9 decimals. */
function spell(seconds: number, nanos: number): string | undefined {
  if (!(seconds >= FIRST_SECOND && seconds <= LAST_SECOND && nanos >= 0 && nanos < 1e9)) return undefined;
  const fraction = `.${String(nanos).padStart(9, '0')}`.replace(/\.?(000)+$/, '');
  return `${new Date(seconds * 1000).toISOString().slice(0, 19)}${fraction}Z`;
}

export function writeTimestamp(w: Writer, value: unknown): boolean {
  const [, whole, fraction = ''] =
    (typeof value === 'string' && /^(.{19})(?:\.(\d{1,9}))?Z$/.exec(value)) || [];
  const seconds = Date.parse(`${whole}Z`) / 1000;
  const nanos = Number(fraction.padEnd(9, '0'));
  if (value !== undefined && spell(seconds, nanos) === value) return writeParts(w, seconds, nanos);
  return w.misfit('a Timestamp would not give back this spelling');
}

export function readTimestamp(r: Reader): string {
  return spell(...readParts(r, 'google.protobuf.Timestamp')) ?? r.fail('the Timestamp is out of range');
}
