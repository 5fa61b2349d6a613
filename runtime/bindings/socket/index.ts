import { framedBinding, type Binding } from '../../transport/binding.js';
import type {
  Accept,
  Channel,
  ChannelListener,
  CommonOptions,
  Receiver,
  Wire,
} from '../../transport/types.js';
import { misconfigured } from '../address.js';
import { openChild, type Command } from './child.js';
import type { Framing } from './framing.js';
import { listenSocket, openSocket } from './network.js';
import { SSH_SETTINGS, sshCommand, type SshOptions } from './ssh.js';
import { channelOver, flushed, receiveFrom, type Streams } from './streams.js';

export interface SocketClientOptions {
  ssh?: SshOptions;
}

function checkNoToken({ token }: CommonOptions): void {
  if (token !== undefined)
    throw misconfigured(
      'a byte stream has no place for a token: use TLS with a client certificate, SSH or a Unix socket',
    );
}

function streamsChannel(streams: Streams, framing: Framing): Channel {
  return channelOver(streams, framing, async () => {
    const { input, output } = streams;
    // A process's stdout cannot be ended, only waited for.
    await (output === process.stdout ? new Promise((resolve) => output.write('', resolve)) : flushed(output));
    input.destroy();
  });
}

function attach(streams: Streams, framing: Framing, receiver: Receiver, options: CommonOptions): void {
  receiveFrom(streams.input, framing, receiver, options, () => receiver.end());
  streams.output.on('error', receiver.close);
}

function listenOnStreams(
  streams: Streams,
  framing: Framing,
  accept: Accept,
  options: CommonOptions,
): ChannelListener {
  attach(streams, framing, accept(streamsChannel(streams, framing)), options);
  return { url: 'stdio', close() {} };
}

/** Frames on a byte stream: TCP, TLS, a Unix socket, SSH, a child's stdio, or any pair of streams. */
export function socketBinding(
  wire: Wire,
  framing: Framing,
): Binding<SocketClientOptions, object, string | Command | Streams, string | Streams> {
  return framedBinding<SocketClientOptions, object, string | Command | Streams, string | Streams>(wire, {
    async open(target, receiver, options) {
      checkNoToken(options);
      if (typeof target === 'string') {
        if (!target.startsWith('ssh:')) return openSocket(target, framing, receiver, options);
        return openChild(sshCommand(target, options.ssh), framing, receiver, options, SSH_SETTINGS);
      }
      if ('command' in target) return openChild(target, framing, receiver, options);
      attach(target, framing, receiver, options);
      return streamsChannel(target, framing);
    },
    async listen(address, accept, options) {
      checkNoToken(options);
      if (typeof address !== 'string') return listenOnStreams(address, framing, accept, options);
      if (address === 'stdio')
        return listenOnStreams({ input: process.stdin, output: process.stdout }, framing, accept, options);
      if (address.startsWith('ssh:'))
        throw misconfigured(
          'sshd does the listening: make its subsystem `mcp` a program that listens on "stdio"',
        );
      return listenSocket(address, framing, accept, options);
    },
  });
}
