import type { Writable } from 'node:stream';
import * as grpc from '@grpc/grpc-js';
import { checkConstant } from '../../codec/protobuf/metadata.js';
import { TransportError } from '../../errors.js';
import { framedBinding, type Binding } from '../../transport/binding.js';
import { CONNECT_TIMEOUT_MS } from '../../transport/client.js';
import type { Accept, AuthInfo, Channel, ClientOptions, Receiver, Wire } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import { drained } from '../writable.js';
import { admission, dial, type GrpcClientOptions } from './client.js';
import { host, identifyCaller, type GrpcAddress, type GrpcListenOptions } from './host.js';
import { asBuffer, rawMethod, readMetadata, statusError, statusFor, writeMetadata } from './shared.js';

type ServerStream = grpc.ServerDuplexStream<Uint8Array, Uint8Array>;

/** How long a closing client waits for the server to end the stream in turn. */
const CLOSE_MS = 2000;

/** How long a client that has stopped waiting for answers lets its last messages go out. */
const ABANDON_MS = 100;

/**
 * A grpc-js server sends a message only when the one before has left, which is a system call for each. Without interceptors
 * or compression, which expect one at a time, those that are waiting can leave together.
 */
function sendTogether(call: Writable, { interceptors, channelOptions }: GrpcListenOptions): void {
  if (interceptors?.length || channelOptions) return;
  call._writev = (chunks, done) =>
    chunks.forEach(({ chunk, encoding }, index) =>
      call._write(chunk, encoding, index === chunks.length - 1 ? done : () => {}),
    );
}

async function open(
  path: string,
  constants: Record<string, string>,
  target: string,
  receiver: Receiver,
  options: ClientOptions & GrpcClientOptions,
): Promise<Channel> {
  const { client, metadata } = dial(target, options);
  const call = client.makeBidiStreamRequest(path, asBuffer, asBuffer, writeMetadata(constants, metadata()));
  const ended = new Promise<grpc.StatusObject>((resolve) => call.once('status', resolve));
  // The `status` event gives the same failure, and is handled below.
  call.on('error', () => {});
  call.on('data', receiver.receive);

  const deadline = Date.now() + (options.connectTimeoutMs ?? CONNECT_TIMEOUT_MS);
  const ready = new Promise<Error | undefined>((resolve) => client.waitForReady(deadline, resolve));
  const failure = await Promise.race([ready, ended.then(statusError)]);
  if (failure) {
    call.cancel();
    client.close();
    throw failure;
  }
  void ended.then((status) => {
    // What arrived before the end is still delivered.
    while (call.readableLength > 0) call.read();
    receiver.close(status.code === grpc.status.OK ? undefined : statusError(status));
  });

  let admitted: Promise<void> | undefined = admission(
    (onAdmitted, onEnd) => call.once('metadata', onAdmitted).once('status', onEnd),
    ({ code }) => code !== grpc.status.OK,
  );
  admitted.then(() => (admitted = undefined)).catch(() => {});
  const channel: Channel = {
    send(frame) {
      const room = call.write(frame) ? undefined : drained(call, 'status');
      return admitted ? Promise.all([admitted, room]).then(() => {}) : room;
    },
    async close(abandon) {
      await within(
        CLOSE_MS,
        Promise.race([new Promise((resolve) => call.once('finish', resolve).end()), ended]),
      );
      await within(abandon ? ABANDON_MS : CLOSE_MS, ended);
      call.cancel();
      client.close();
    },
    pause: () => void call.pause(),
    resume: () => void call.resume(),
  };
  return channel;
}

function acceptStream(call: ServerStream, accept: Accept, authInfo: AuthInfo | undefined): void {
  if (call.cancelled) return;
  call.sendMetadata(new grpc.Metadata());
  let isClosed = false;
  const channel: Channel = {
    send: (frame) => (call.write(frame) ? undefined : drained(call, 'cancelled')),
    async close(_, reason) {
      isClosed = true;
      if (call.cancelled) return;
      const over = new Promise((resolve) => call.once('cancelled', resolve).once('finish', resolve));
      if (reason) call.emit('error', { code: statusFor(reason), details: reason.message });
      else call.end();
      await over;
    },
    pause: () => void call.pause(),
    resume: () => void call.resume(),
  };
  const receiver = accept(channel, authInfo);
  call.on('data', receiver.receive);
  call.on('end', () => receiver.end());
  call.on('error', receiver.close);
  call.on('cancelled', () =>
    receiver.close(isClosed ? undefined : new TransportError('connection', 'the client went away')),
  );
}

/** One bidirectional stream for each connection. `constants` is metadata that every stream opens with. */
export function grpcBinding(
  wire: Wire,
  path: string,
  constants: Record<string, string> = {},
): Binding<GrpcClientOptions, GrpcListenOptions, string, GrpcAddress> {
  return framedBinding<GrpcClientOptions, GrpcListenOptions, string, GrpcAddress>(wire, {
    open: (target, receiver, options) => open(path, constants, target, receiver, options),
    listen(address, accept, options) {
      const connect = (call: ServerStream): void => {
        try {
          for (const key in constants) checkConstant(readMetadata(call.metadata), key, constants[key]!);
        } catch (error) {
          return void call.emit('error', {
            code: grpc.status.INVALID_ARGUMENT,
            details: (error as Error).message,
          });
        }
        if (typeof address === 'string') sendTogether(call, options);
        Promise.resolve(identifyCaller(call, options)).then(
          (authInfo) => acceptStream(call, accept, authInfo),
          (error: Error) => call.emit('error', { code: grpc.status.UNAUTHENTICATED, details: error.message }),
        );
      };
      return host(
        address,
        { definition: { connect: rawMethod(path, true, true) }, handlers: { connect } },
        options,
      );
    },
  });
}
