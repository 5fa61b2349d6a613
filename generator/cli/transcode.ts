import { toBase64 } from '#platform';
import { fromBase64 } from '../../runtime/codec/base64.js';
import type { ReceivedFrame } from '../../runtime/codec/codec.js';
import { printJson } from '../../runtime/codec/json/text.js';
import { TransportError, UsageError } from '../../runtime/errors.js';
import type { RequestId } from '../../runtime/mcp/message.js';
import { loadMapping } from '../pipeline/load.js';
import { callsOf, type Plan } from '../ir/plan.js';
import { Connections } from '../../runtime/harness/recording/connections.js';
import { count } from '../../runtime/count.js';
import { Exit } from './exit.js';
import { LineReader, type Line } from '../../runtime/harness/recording/lines.js';
import { describeLoss, LossTally } from '../../runtime/harness/recording/losses.js';
import { messageOf, Replay } from '../../runtime/harness/recording/replay.js';

interface TranscodeArguments {
  mapping: string;
  include?: string[];
}

/** How a line of output starts: with the sender and the connection of its line of input. */
function startOf({ from, connection }: Line): string {
  if (connection === undefined) return `{"from":"${from}"`;
  return `{"from":"${from}","connection":${typeof connection === 'number' ? connection : printJson(connection)}`;
}

/** Writes a line on stdout for each line of stdin that `convert` gives one for. */
async function transcode(
  plan: Plan,
  convert: (line: Line, replay: Replay) => string | undefined,
): Promise<number> {
  if (process.stdin.isTTY) throw new UsageError('this command reads stdin: give it a file with `<`');
  // As when piped into `head`.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') console.error(`omcp-mapgen: ${error.message}`);
    process.exit(error.code === 'EPIPE' ? Exit.fine : Exit.findings);
  });
  const reader = new LineReader();
  const losses = new LossTally();
  const replays = new Connections(() => new Replay(plan, losses.note));
  let output = '';
  const flush = (): Promise<void> => {
    const text = output;
    output = '';
    return new Promise((resolve) => process.stdout.write(text, () => resolve()));
  };
  await reader.read(
    process.stdin,
    'stdin',
    (line) => void (output += convert(line, replays.of(line)) ?? ''),
    flush,
  );
  for (const loss of losses.list()) console.error(describeLoss(loss));
  if (reader.problems > 0) console.error(`${count(reader.problems, 'line')} could not be converted`);
  return reader.problems > 0 ? Exit.findings : Exit.fine;
}

export async function runEncode({ mapping, include }: TranscodeArguments): Promise<number> {
  const { plan, codec } = await loadMapping(mapping, include);
  return transcode(plan, (line, replay) => {
    const { from } = line;
    const message = replay.outbound(messageOf(line), from);
    if (!message) return undefined;
    const context = replay.context(message, from);
    replay.observe(message, from);
    const frame = codec.toFrame(message, context);
    if (!frame) return undefined;
    const { route, bytes, parts, rpc, metadata, status } = frame;
    // Where the call implies the id, something has to say which frames share a call.
    const call = plan.ids === 'implied' ? (message.id ?? replay.relatedId) : undefined;
    const others =
      rpc === undefined
        ? '}'
        : `,${printJson({ parts: parts?.map((part) => toBase64(part)), rpc, call, metadata, status }).slice(1)}`;
    return `${startOf(line)},"route":"${route}","frame":"${toBase64(bytes)}"${others}\n`;
  });
}

function bytesOf(text: unknown): Uint8Array {
  const bytes = typeof text === 'string' ? fromBase64(text) : undefined;
  if (!bytes) throw new TransportError('malformed', 'the line has no "frame" in base64');
  return bytes;
}

export async function runDecode({ mapping, include }: TranscodeArguments): Promise<number> {
  const { plan, codec } = await loadMapping(mapping, include);
  return transcode(plan, (line, replay) => {
    const { from, frame, parts, call, rpc, metadata, status } = line;
    if (parts !== undefined && !Array.isArray(parts))
      throw new TransportError('malformed', '"parts" is not a list');
    const received = {
      bytes: bytesOf(frame),
      parts: parts?.map(bytesOf),
      rpc,
      metadata,
      status,
    } as ReceivedFrame;
    let relatedId = call as RequestId | undefined;
    const decoded = codec.fromFrame(received, {
      ...replay.context({ id: call }, from),
      methodAnswered: (message) => replay.context(message, from).method,
      onRelatedId: (id) => (relatedId = id),
    });
    // On a wire of calls, one response may hold a notification beside the result. On others, a list is a batch.
    const messages = callsOf(plan) ? [decoded].flat() : [decoded];
    return messages
      .map((message) => replay.inbound(message, from, relatedId))
      .map((message) => (message ? `${startOf(line)},"message":${printJson(message)}}\n` : ''))
      .join('');
  });
}
