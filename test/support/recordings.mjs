import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from 'omcp-mapgen/runtime';
import { ROOT } from './processes.mjs';

/** Reference data that is not part of this repository. */
export const DATA = process.env.OMCP_DATA ?? join(ROOT, '../shared/data');

export const recordingPaths = () =>
  readdirSync(join(DATA, 'recordings'))
    .sort()
    .map((name) => join(DATA, 'recordings', name));

export const parseLines = (text, parse = parseJson) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => parse(line));

/** Each message, with the context that a codec needs. */
export function readRecording(path, parse) {
  const inFlight = { client: new Map(), server: new Map() };
  return parseLines(readFileSync(path, 'utf8'), parse).map(({ from, message }) => {
    if (message.method) inFlight[from].set(message.id, message.method);
    const method = message.method
      ? undefined
      : inFlight[from === 'client' ? 'server' : 'client'].get(message.id);
    return { message, context: { from, method } };
  });
}
