import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import { TransportError } from '../../errors.js';
import type { Channel, Receiver } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import { corkForTick, drained } from '../writable.js';
import { CloseCode, closeError, HIGH_WATER_BYTES, type WebSocketSettings } from './protocol.js';

export interface PingOptions {
  /** How often a quiet peer is pinged. One that leaves two pings unanswered is gone. 30 seconds by default. */
  pingIntervalMs?: number;
}

const PING_INTERVAL_MS = 30_000;
const CLOSE_MS = 5000;

/** How many pings a peer may leave unanswered: ordinarily, and while they wait behind data that it has not read. */
const PATIENCE = { idle: 2, behind: 20 };

/** A close frame holds 123 bytes of it, and our reasons are ASCII. */
const LONGEST_REASON = 123;

function keepAlive(websocket: WebSocket, socket: Socket, intervalMs: number, receiver: Receiver): void {
  let quietPeriods = 0;
  let taken = 0;
  const heard = (): void => void (quietPeriods = 0);
  socket.on('data', heard).on('drain', heard);
  const timer = setInterval(() => {
    const isBehind = websocket.bufferedAmount > 0;
    const before = taken;
    taken = socket.bytesWritten - socket.writableLength;
    // While we do not read, we cannot hear the answer, but the ping still shows that we are there.
    if (isBehind ? taken > before : websocket.isPaused) heard();
    if (++quietPeriods <= PATIENCE[isBehind ? 'behind' : 'idle']) return websocket.ping();
    receiver.close(new TransportError('timeout', 'the peer does not answer pings'));
    websocket.terminate();
  }, intervalMs).unref();
  websocket.once('close', () => clearInterval(timer));
}

export function channelOver(websocket: WebSocket, socket: Socket, { binary }: WebSocketSettings): Channel {
  let failure: TransportError | undefined;
  const closed = new Promise((resolve) =>
    websocket.once('close', (code, reason) => resolve((failure = closeError(code, String(reason))))),
  );
  const failToSend = async (): Promise<never> => {
    await within(CLOSE_MS, closed);
    throw failure ?? new TransportError('closed', 'the peer closed the connection');
  };
  return {
    send(frame) {
      // ws would drop it without a word.
      if (websocket.readyState !== websocket.OPEN) return failToSend();
      corkForTick(socket);
      websocket.send(frame, { binary });
      return websocket.bufferedAmount > HIGH_WATER_BYTES ? drained(socket) : undefined;
    },
    async close(_, reason) {
      if (websocket.readyState === websocket.CLOSED) return;
      const code = !reason
        ? CloseCode.normal
        : reason.kind === 'overloaded'
          ? CloseCode.tryLater
          : CloseCode.failed;
      websocket.close(code, reason?.message.slice(0, LONGEST_REASON));
      await within(CLOSE_MS, closed);
      websocket.terminate();
    },
    pause: () => websocket.pause(),
    resume: () => websocket.resume(),
  };
}

export function receiveFrom(
  websocket: WebSocket,
  socket: Socket,
  { binary }: WebSocketSettings,
  receiver: Receiver,
  options: PingOptions,
): void {
  websocket.on('message', (data: Buffer, isBinary) => {
    if (isBinary === binary) return receiver.receive(data);
    const reason = `this subprotocol has only ${binary ? 'binary' : 'text'} messages`;
    websocket.close(CloseCode.wrongType, reason);
    receiver.close(new TransportError('malformed', reason));
  });
  websocket.on('error', (error) =>
    receiver.close(
      error instanceof RangeError && /payload size/.test(error.message)
        ? new TransportError('too-large', 'a message is far over the limit (maxMessageBytes)')
        : error,
    ),
  );
  websocket.on('close', (code, reason) => receiver.close(closeError(code, reason.toString())));
  keepAlive(websocket, socket, options.pingIntervalMs ?? PING_INTERVAL_MS, receiver);
}
