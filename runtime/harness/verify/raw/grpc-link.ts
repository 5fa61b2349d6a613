import * as grpc from '@grpc/grpc-js';
import { dial } from '../../../bindings/grpc/client.js';
import { asBuffer, statusError, writeMetadata } from '../../../bindings/grpc/shared.js';
import type { TransportError } from '../../../errors.js';
import type { PeerUnderTest } from '../target.js';
import type { RawLink, RawLinkEvents } from './link.js';

/** The error for a status which says that the address or the credential is wrong. */
export function accessError(status: grpc.StatusObject): TransportError | undefined {
  const { UNAVAILABLE, UNAUTHENTICATED, PERMISSION_DENIED } = grpc.status;
  return [UNAVAILABLE, UNAUTHENTICATED, PERMISSION_DENIED].includes(status.code)
    ? statusError(status)
    : undefined;
}

export function describeStatus({ code, details }: grpc.StatusObject): string {
  return `the status ${grpc.status[code]}${code !== grpc.status.OK && details ? ` ${JSON.stringify(details.slice(0, 120))}` : ''}`;
}

export function openGrpcLink(
  { address, options }: PeerUnderTest,
  path: string,
  constants: Record<string, string> | undefined,
  events: RawLinkEvents,
): RawLink {
  const { client, metadata } = dial(address, options);
  const call = client.makeBidiStreamRequest(path, asBuffer, asBuffer, writeMetadata(constants, metadata()));
  // The status says it all.
  call.on('error', () => {});
  call.on('data', events.onFrame);
  call.once('status', (status: grpc.StatusObject) => {
    while (call.readableLength > 0) call.read();
    const { code } = status;
    events.onEnd({
      how: describeStatus(status),
      isOrderly: code === grpc.status.OK,
      code,
      denial: accessError(status),
    });
  });
  return {
    send: (frame) => void call.write(frame),
    end: () => void call.end(),
    drop() {
      call.cancel();
      client.close();
    },
  };
}
