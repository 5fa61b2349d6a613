import { WebSocket } from 'ws';
import { checkClient, parseAddress } from '../../../bindings/address.js';
import { clientTls } from '../../../bindings/server.js';
import { CloseCode, type WebSocketSettings } from '../../../bindings/websocket/protocol.js';
import { toTransportError, TransportError } from '../../../errors.js';
import { Violation } from '../../expect.js';
import { hardLimit } from '../../../limits.js';
import type { PeerUnderTest } from '../target.js';
import type { RawLink, RawLinkEvents } from './link.js';

const SWITCHING_PROTOCOLS = 101;

interface Handshake {
  status: number;
  /** The subprotocol that the server selected. */
  selected?: string;
}

function dial(
  { address, options, timeoutMs }: PeerUnderTest,
  subprotocol: string,
  origin?: string,
): WebSocket {
  const parsed = parseAddress(address, 'ws', 'wss', [80, 443]);
  checkClient(parsed, options);
  return new WebSocket(parsed.url, subprotocol, {
    ...clientTls(options.tls),
    maxPayload: hardLimit(options.maxMessageBytes),
    perMessageDeflate: false,
    handshakeTimeout: timeoutMs,
    origin,
    headers: options.token === undefined ? {} : { authorization: `Bearer ${options.token}` },
  });
}

function handshakeOf(websocket: WebSocket): Promise<Handshake> {
  return new Promise((resolve, reject) => {
    websocket.on('error', (error) => reject(toTransportError(error, 'connection', 'could not connect')));
    websocket.once('unexpected-response', (_, { statusCode }) => resolve({ status: statusCode ?? 0 }));
    websocket.once('upgrade', ({ headers }) =>
      resolve({ status: SWITCHING_PROTOCOLS, selected: headers['sec-websocket-protocol'] }),
    );
  });
}

/** The HTTP status with which the server answers an opening request. */
export async function openingStatus(
  target: PeerUnderTest,
  subprotocol: string,
  origin?: string,
): Promise<number> {
  const websocket = dial(target, subprotocol, origin);
  return (await handshakeOf(websocket).finally(() => websocket.terminate())).status;
}

export async function openWebSocketLink(
  target: PeerUnderTest,
  { subprotocol, binary }: WebSocketSettings,
  events: RawLinkEvents,
): Promise<RawLink> {
  const websocket = dial(target, subprotocol);
  websocket.on('message', (data: Buffer, isBinary) => {
    if (isBinary !== binary)
      events.onFault(
        `a ${isBinary ? 'binary' : 'text'} message came, and the mapping has only the other type`,
      );
    events.onFrame(data);
  });
  websocket.on('close', (code) =>
    events.onEnd({ how: `the close code ${code}`, isOrderly: code === CloseCode.normal, code }),
  );
  const { status, selected } = await handshakeOf(websocket);
  if (status !== SWITCHING_PROTOCOLS) {
    websocket.terminate();
    throw new TransportError('connection', `the server answered the opening request with ${status}`);
  }
  if (selected !== subprotocol)
    throw new Violation(
      'the opening request',
      `the server must select the subprotocol ${subprotocol}, but selected ${selected === undefined ? 'none' : JSON.stringify(selected)}`,
    );
  return {
    send: (frame) => websocket.send(frame, { binary }),
    sendOtherType: (frame) => websocket.send(frame, { binary: !binary }),
    end: () => websocket.close(CloseCode.normal),
    drop: () => websocket.terminate(),
  };
}
