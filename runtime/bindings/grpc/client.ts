import * as grpc from '@grpc/grpc-js';
import type { ClientOptions } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import { checkClient, parseAddress } from '../address.js';
import { pem } from '../server.js';
import { grpcOptions, statusError, writeMetadata } from './shared.js';

export interface GrpcClientOptions {
  /** In place of what the scheme and `tls` would give. */
  credentials?: grpc.ChannelCredentials;
  channelOptions?: grpc.ChannelOptions;
  interceptors?: grpc.Interceptor[];
  /** Sent with every call. */
  metadata?: Record<string, string> | grpc.Metadata;
}

export interface Dialled {
  client: grpc.Client;
  /** A new copy of what every call carries. */
  metadata(): grpc.Metadata;
}

export function dial(target: string, options: ClientOptions & GrpcClientOptions): Dialled {
  const address = parseAddress(target, 'grpc', 'grpcs', [80, 443]);
  const { tls, token, credentials, channelOptions, interceptors, metadata } = options;
  checkClient({ ...address, isSecure: address.isSecure || Boolean(credentials?._isSecure()) }, options);
  const byScheme = (): grpc.ChannelCredentials =>
    address.isSecure
      ? grpc.credentials.createSsl(pem(tls?.ca), pem(tls?.key), pem(tls?.cert))
      : grpc.credentials.createInsecure();
  const client = new grpc.Client(`${address.url.hostname}:${address.port}`, credentials ?? byScheme(), {
    ...grpcOptions(options),
    // Servers in other languages hang up on a client that pings more often than this.
    'grpc.keepalive_time_ms': 300_000,
    // With no retry policy, gRPC repeats only calls that the server never saw. A policy from DNS could run a tool twice.
    'grpc.service_config_disable_resolution': 1,
    // A failure here must not be remembered by the next transport.
    'grpc.use_local_subchannel_pool': 1,
    'grpc.max_reconnect_backoff_ms': 5000,
    ...channelOptions,
    interceptors,
  });
  const common = metadata instanceof grpc.Metadata ? metadata.clone() : writeMetadata(metadata);
  if (token !== undefined) common.set('authorization', `Bearer ${token}`);
  return { client, metadata: () => common.clone() };
}

/** Calls `then` if connecting has neither succeeded nor failed after `ms`. Unlike `waitForReady`, it keeps nothing alive. */
export function ifStillConnecting(client: grpc.Client, ms: number, then: () => void): void {
  const channel = client.getChannel();
  let timer: NodeJS.Timeout | undefined;
  const watch = (): void => {
    const state = channel.getConnectivityState(false);
    if (state !== grpc.connectivityState.IDLE && state !== grpc.connectivityState.CONNECTING)
      return clearTimeout(timer);
    timer ??= setTimeout(then, ms).unref();
    channel.watchConnectivityState(state, Infinity, watch);
  };
  watch();
}

/** Some servers send no headers until they have an answer. */
const ADMISSION_MS = 1000;

/**
 * Settles once the server has let a call in or turned it away, so that the first `send` can fail with
 * the reason. `watch` says whom to tell of each, and `isRefusal` which statuses count.
 */
export async function admission(
  watch: (onAdmitted: () => void, onEnd: (status: grpc.StatusObject) => void) => void,
  isRefusal: (status: grpc.StatusObject) => boolean,
): Promise<void> {
  let refusal: grpc.StatusObject | undefined;
  const heard = new Promise<void>((resolve) => {
    watch(resolve, (status) => {
      if (isRefusal(status)) refusal = status;
      resolve();
    });
  });
  await within(ADMISSION_MS, heard);
  if (refusal) throw statusError(refusal);
}
