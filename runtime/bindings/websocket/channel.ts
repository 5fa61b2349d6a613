import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { TransportError } from '../../errors.js';
import { within } from '../../transport/base.js';
import type { Channel, Receiver } from '../../transport/types.js';
import { corkForTick, drained } from '../writable.js';
import { CloseCode, closeError, HIGH_WATER_BYTES, type WebSocketSettings } from './protocol.js';

export interface PingOptions {
  /** How often a quiet peer is pinged. One that is silent for two such periods is gone. 30 seconds by default. */
  pingIntervalMs?: number;
}

const PING_INTERVAL_MS = 30_000;
const CLOSE_MS = 5000;

function keepAlive(websocket: WebSocket, socket: Duplex, intervalMs: number, receiver: Receiver): void {
  let quietPeriods = 0;
  const heard = (): void => void (quietPeriods = 0);
  socket.on('data', heard).on('drain', heard);
  const timer = setInterval(() => {
    // While we do not read, we cannot hear the answer. While the peer does not, our ping waits behind the data.
    if (websocket.isPaused || websocket.bufferedAmount > 0) return heard();
    if (++quietPeriods <= 2) return websocket.ping();
    receiver.close(new TransportError('timeout', 'the peer does not answer pings'));
    websocket.terminate();
  }, intervalMs).unref();
  websocket.once('close', () => clearInterval(timer));
}

export function channelOver(websocket: WebSocket, socket: Duplex, { binary }: WebSocketSettings): Channel {
  return {
    send(frame) {
      corkForTick(socket);
      websocket.send(frame, { binary });
      return websocket.bufferedAmount > HIGH_WATER_BYTES ? drained(socket) : undefined;
    },
    async close() {
      if (websocket.readyState === websocket.CLOSED) return;
      websocket.close(CloseCode.normal);
      await within(CLOSE_MS, new Promise((resolve) => websocket.once('close', resolve)));
      websocket.terminate();
    },
    pause: () => websocket.pause(),
    resume: () => websocket.resume(),
  };
}

export function receiveFrom(
  websocket: WebSocket,
  socket: Duplex,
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
