import type { Readable, Writable } from 'node:stream';
import { MAX_MESSAGE_BYTES } from '../../limits.js';
import type { Channel, CommonOptions, Receiver } from '../../transport/types.js';
import { corkForTick, drained } from '../writable.js';
import { createSplitter, framePieces, type Framing } from './framing.js';

export interface Streams {
  input: Readable;
  output: Writable;
}

/** With this much waiting in a stream, `send` waits too. */
const HIGH_WATER_BYTES = 256 * 1024;

/** Up to this size, one copy costs less than a second write. */
const JOIN_BYTES = 4096;

export function channelOver({ input, output }: Streams, framing: Framing, close: Channel['close']): Channel {
  return {
    send(frame) {
      const pieces = framePieces(framing, frame);
      corkForTick(output);
      for (const piece of frame.length <= JOIN_BYTES ? [Buffer.concat(pieces)] : pieces) output.write(piece);
      const isFull = output.writableLength > HIGH_WATER_BYTES && output.writableNeedDrain;
      return isFull || output.destroyed ? drained(output) : undefined;
    },
    close,
    pause: () => void input.pause(),
    resume: () => void input.resume(),
  };
}

/** Feeds a receiver from a stream, and calls `onEnd` after the last frame. */
export function receiveFrom(
  input: Readable,
  framing: Framing,
  receiver: Receiver,
  options: CommonOptions,
  onEnd: () => void,
): void {
  const splitter = createSplitter(framing, receiver, options.maxMessageBytes ?? MAX_MESSAGE_BYTES);
  input.on('data', (chunk: Buffer) => splitter.push(chunk));
  input.on('error', receiver.close);
  input.once('end', () => {
    splitter.end();
    onEnd();
  });
}

/** Ends a stream, and resolves once what it holds has been handed on, or cannot be. */
export function flushed(output: Writable): Promise<void> {
  if (output.destroyed || output.writableFinished) return Promise.resolve();
  return new Promise((resolve) => output.once('close', resolve).end(() => resolve()));
}
