import { readRecording, recordingPaths } from '../support/recordings.mjs';

const LARGE_BYTES = 32 * 1024;

function kindOf({ message, context }) {
  if (message.method) return message.id === undefined ? 'notifications' : 'requests';
  if (context.method === 'tools/list' && message.result) return 'tool lists';
  if (JSON.stringify(message).length < LARGE_BYTES) return 'results';
  const { content = [], structuredContent } = message.result;
  if (content.some(({ type }) => type === 'image')) return 'image';
  // A file's text, repeated as `structuredContent`, is still text.
  const isStructured =
    structuredContent && Object.values(structuredContent).some((value) => typeof value === 'object');
  return isStructured ? 'large structured result' : 'large text';
}

/** Every recorded message but the edge cases, which plain JSON cannot carry, by kind. */
export function messagesByKind() {
  const kinds = [
    'requests',
    'results',
    'notifications',
    'tool lists',
    'large text',
    'image',
    'large structured result',
  ];
  const entries = recordingPaths()
    .filter((path) => !path.endsWith('edge-cases.jsonl'))
    .flatMap((path) => readRecording(path, JSON.parse));
  return kinds.map((kind) => [kind, entries.filter((entry) => kindOf(entry) === kind)]);
}
