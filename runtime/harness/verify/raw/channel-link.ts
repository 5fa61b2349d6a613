import type { Codec } from '../../../codec/codec.js';
import type { Message } from '../../../mcp/message.js';
import { transportWith, type PeerUnderTest } from '../target.js';
import type { RawLink, RawLinkEvents } from './link.js';

/** To the transport each frame is a notification, which it neither matches to a request nor answers. */
function wrapped(bytes: Uint8Array): Message {
  return { method: 'frame', params: bytes };
}

const PASS_THROUGH: Codec = {
  encode: ({ params }: Message) => params as Uint8Array,
  toFrame: ({ params }: Message) => ({ route: 'typed', bytes: params as Uint8Array }),
  decode: wrapped,
  fromFrame: ({ bytes }) => wrapped(bytes),
  identify: () => ({}),
};

/** A link over a channel that only our transport can open: a custom one, or SSH. It cannot read on after it has ended. */
export async function openChannelLink(target: PeerUnderTest, events: RawLinkEvents): Promise<RawLink> {
  const bare = { codec: PASS_THROUGH, numbersIds: false, lifecycle: undefined, exchange: undefined };
  const transport = transportWith(target, bare);
  let failure: Error | undefined;
  const fail = (error: Error): void => void (failure = error);
  transport.onmessage = ({ params }) => events.onFrame(params as Uint8Array);
  transport.onerror = fail;
  transport.onclose = () =>
    events.onEnd({ how: failure ? `an error (${failure.message})` : 'a close', isOrderly: !failure });
  await transport.start();
  const close = (): void => void transport.close();
  return { send: (frame) => void transport.send(wrapped(frame)).catch(fail), end: close, drop: close };
}
