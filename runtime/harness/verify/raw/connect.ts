import type { PeerUnderTest } from '../target.js';
import type { Faults, RawClient } from './client.js';
import type { RawLink, RawLinkEvents } from './link.js';
import { StreamClient } from './stream-client.js';

// Each binding's library is loaded only for that binding.

/** Whether the link is our own transport's channel, which hides how the connection ends. */
export function isChannelOnly({ plan: { binding }, address }: PeerUnderTest): boolean {
  return binding.kind === 'custom' || (binding.kind === 'socket' && address.startsWith('ssh:'));
}

async function linkOpener(
  target: PeerUnderTest,
): Promise<(events: RawLinkEvents) => RawLink | Promise<RawLink>> {
  const { binding } = target.plan;
  if (binding.kind === 'grpc') {
    const { openGrpcLink } = await import('./grpc-link.js');
    return (events) => openGrpcLink(target, binding.path, binding.metadata, events);
  }
  if (binding.kind === 'websocket') {
    const { openWebSocketLink } = await import('./websocket-link.js');
    return (events) => openWebSocketLink(target, binding, events);
  }
  // With a token, the socket binding's own channel says why it can take none.
  if (binding.kind === 'socket' && !isChannelOnly(target) && target.options.token === undefined) {
    const { openSocketLink } = await import('./socket-link.js');
    return (events) => openSocketLink(target, binding.framing, events);
  }
  const { openChannelLink } = await import('./channel-link.js');
  return (events) => openChannelLink(target, events);
}

export async function connectRaw(
  target: PeerUnderTest,
  revision: string,
  faults: Faults,
): Promise<RawClient> {
  const { binding } = target.plan;
  if (binding.kind !== 'grpc-calls')
    return new StreamClient(target, revision, faults).connect(await linkOpener(target));
  const { CallClient } = await import('./call-client.js');
  return new CallClient(target, binding, revision, faults);
}
