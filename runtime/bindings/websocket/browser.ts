import { fromUtf8, toUtf8 } from '#platform';
import { TransportError } from '../../errors.js';
import type { Binding } from '../../transport/binding.js';
import { framedClient } from '../../transport/framed/client.js';
import type { Channel, ClientOptions, Receiver, Wire } from '../../transport/types.js';
import { checkClient, misconfigured, parseAddress } from '../address.js';
import {
  bearerProtocol,
  CloseCode,
  closeError,
  HIGH_WATER_BYTES,
  type WebSocketSettings,
} from './protocol.js';

/** A browser has no event for a buffer that has emptied. */
const POLL_MS = 10;

async function room(websocket: WebSocket): Promise<void> {
  while (websocket.bufferedAmount > HIGH_WATER_BYTES) {
    if (websocket.readyState !== WebSocket.OPEN)
      throw new TransportError('connection', 'the connection closed before the message was sent');
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

async function open(
  { subprotocol, binary }: WebSocketSettings,
  target: string,
  receiver: Receiver,
  options: ClientOptions,
): Promise<Channel> {
  const address = parseAddress(target, 'ws', 'wss', [80, 443]);
  checkClient(address, options);
  const websocket = new WebSocket(address.url, [
    subprotocol,
    ...(options.token === undefined ? [] : [bearerProtocol(options.token)]),
  ]);
  websocket.binaryType = 'arraybuffer';
  await new Promise((resolve, reject) => {
    websocket.onopen = resolve;
    websocket.onclose = () =>
      reject(
        new TransportError(
          'connection',
          'could not connect: the server is down, or turned away the token or the Origin',
        ),
      );
  });
  websocket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    if ((typeof data !== 'string') !== binary)
      receiver.close(new TransportError('malformed', 'the server sent the wrong type of message'));
    else receiver.receive(typeof data === 'string' ? toUtf8(data) : new Uint8Array(data));
  };
  websocket.onclose = ({ code, reason }) => receiver.close(closeError(code, reason));
  return {
    send(frame) {
      websocket.send(binary ? (frame as Uint8Array<ArrayBuffer>) : fromUtf8(frame)!);
      return websocket.bufferedAmount > HIGH_WATER_BYTES ? room(websocket) : undefined;
    },
    close: () => websocket.close(CloseCode.normal),
  };
}

/** The client's end, on the browser's own WebSocket. */
export function websocketBinding(wire: Wire, settings: WebSocketSettings): Binding {
  const refuse = (): Promise<never> => Promise.reject(misconfigured('a browser cannot listen'));
  return {
    clientTransport: framedClient<object, string>(wire, (...args) => open(settings, ...args)),
    listen: refuse,
    serve: refuse,
  };
}
