import { isRequest, LISTEN, type Message, type Request } from '../../mcp/message.js';
import { InFlight } from '../in-flight.js';
import type { ServerTransport, Transport } from '../types.js';

/** The SDK's entry acts on these itself. */
const FOR_THE_ENTRY = new Set(['initialize', 'server/discover', LISTEN]);

/**
 * A speed-up. The SDK's entry (`serveStdio`) stands between a transport and its server to choose the era, and validates
 * each message several more times on the way. Once the era is chosen, this passes ordinary requests straight to the
 * server. It does so only while the entry has nothing queued, which keeps the order. `channel` is the transport that
 * the entry gave the server.
 */
export function addShortcut(transport: ServerTransport, channel: Transport): void {
  const { authInfo } = transport;
  const toEntry = transport.onmessage!;
  const toServer = channel.onmessage!;
  const sendThroughEntry = channel.send.bind(channel);
  const isOrdinary = (message: Message): message is Request =>
    isRequest(message) && !FOR_THE_ENTRY.has(message.method);
  /** The requests that went past the entry, whose answers must do so too. */
  const direct = new InFlight();
  let lastQueued: Message | undefined;
  let isClear = false;

  channel.onmessage = (message, extra) => {
    // Once an ordinary request has come through, the era is settled.
    isClear = message === lastQueued && isOrdinary(message);
    // The entry passes on messages without what the transport knows of their sender.
    toServer(message, authInfo ? { ...extra, authInfo } : extra);
  };
  transport.onmessage = (message, extra) => {
    if (isClear && isOrdinary(message)) {
      direct.set(message.id, { method: message.method });
      return toServer(message, extra);
    }
    direct.takeCancelled(message);
    [isClear, lastQueued] = [false, message];
    toEntry(message, extra);
  };
  channel.send = (message, options) =>
    direct.takeAnswered(message) ? transport.send(message, options) : sendThroughEntry(message, options);
}
