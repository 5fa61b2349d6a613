import { createSplitter, framePieces, type Framing } from '../../../bindings/socket/framing.js';
import { connectSocket } from '../../../bindings/socket/network.js';
import { toTransportError } from '../../../errors.js';
import { MAX_MESSAGE_BYTES } from '../../../limits.js';
import type { PeerUnderTest } from '../target.js';
import type { RawLink, RawLinkEvents } from './link.js';

export async function openSocketLink(
  { address, options }: PeerUnderTest,
  framing: Framing,
  events: RawLinkEvents,
): Promise<RawLink> {
  const socket = await connectSocket(address, options).catch((error: unknown) => {
    throw toTransportError(error, 'connection', 'could not connect');
  });
  const splitter = createSplitter(
    framing,
    { receive: events.onFrame, reject: ({ message }) => events.onFault(message) },
    options.maxMessageBytes ?? MAX_MESSAGE_BYTES,
  );
  socket.on('data', (chunk: Buffer) => splitter.push(chunk));
  socket.on('error', ({ message }) => events.onEnd({ how: `an error (${message})`, isOrderly: false }));
  socket.once('end', () => {
    splitter.end();
    events.onEnd({ how: 'the end of the stream', isOrderly: true });
  });
  return {
    send: (frame) => void socket.write(Buffer.concat(framePieces(framing, frame))),
    write: (bytes) => void socket.write(bytes),
    end: () => void socket.end(),
    drop: () => void socket.destroy(),
  };
}
