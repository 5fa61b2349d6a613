import { once } from 'node:events';
import net from 'node:net';
import { PassThrough, type Duplex, type Readable, type Writable } from 'node:stream';
import type { Side } from '../mcp/message.js';

export interface StreamPair {
  input: Readable;
  output: Writable;
}

/** Turns a chunk that an end wrote into the chunks that its peer reads. */
export type Shaper = (chunk: Buffer) => Iterable<Buffer> | AsyncIterable<Buffer>;

/** Sits on the bytes between the two ends, so that the harness can cut them up, hold them, or cut the line. */
export class Tap {
  /** `pipes`, or the scheme of the URL, such as `http:`. */
  route: string | undefined;
  /** A connection began with an HTTP POST. */
  sawPost = false;
  /** What last ended a relay, such as an exception from a reader's `data` listener. */
  caught: unknown;
  /** By the side that writes. */
  readonly shapers: Partial<Record<Side, Shaper>> = {};
  private readonly stalls: Partial<Record<Side, Promise<void>>> = {};
  private readonly streams = new Set<Duplex>();
  private readonly servers: net.Server[] = [];

  /** Takes the URL of a TCP listener on this machine, and returns the one that the client should use. */
  async url(target: string): Promise<string> {
    const url = new URL(target);
    const upstream = {
      host: url.hostname.replace(/^\[|\]$/g, ''),
      port: Number(url.port),
      allowHalfOpen: true,
      noDelay: true,
    };
    const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
      const far = net.connect(upstream);
      void this.relay(near, far, 'client');
      void this.relay(far, near, 'server');
    });
    this.route = url.protocol;
    this.servers.push(server.listen(0, '127.0.0.1'));
    await once(server, 'listening');
    url.host = `127.0.0.1:${(server.address() as net.AddressInfo).port}`;
    return url.href;
  }

  /** Streams for both ends of a transport that runs on a pair of them, as stdio does. */
  pipes(): { client: StreamPair; server: StreamPair } {
    const [client, server] = [0, 1].map(() => ({ input: new PassThrough(), output: new PassThrough() }));
    this.route = 'pipes';
    void this.relay(client!.output, server!.input, 'client');
    void this.relay(server!.output, client!.input, 'server');
    return { client: client!, server: server! };
  }

  /** Stops passing on what one side sends. Returns what to call to go on. */
  hold(from: Side): () => void {
    let release!: () => void;
    this.stalls[from] = new Promise((resolve) => (release = resolve));
    return release;
  }

  /** Ends every connection, as the death of a process would. */
  sever(): void {
    for (const server of this.servers.splice(0)) server.close();
    for (const stream of this.streams) {
      if (stream instanceof PassThrough) stream.end();
      else stream.destroy();
    }
  }

  /** Breaks every connection with an error, as a network would. */
  reset(): void {
    for (const server of this.servers.splice(0)) server.close();
    for (const stream of this.streams) {
      if (stream instanceof net.Socket) {
        if (!stream.destroyed) stream.resetAndDestroy();
        continue;
      }
      stream.destroy(Object.assign(new Error('the stream failed'), { code: 'EIO' }));
      // A socket calls back the write that was waiting for room. A PassThrough does so only when it is read.
      stream._read(0);
    }
  }

  private async relay(source: Duplex, sink: Duplex, from: Side): Promise<void> {
    for (const stream of [source, sink]) this.streams.add(stream.on('error', () => {}));
    let isFirst = true;
    try {
      for await (const chunk of source.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        this.sawPost ||= isFirst && chunk.toString('latin1', 0, 5) === 'POST ';
        isFirst = false;
        await this.stalls[from];
        for await (const piece of this.shapers[from]?.(chunk) ?? [chunk])
          if (sink.writable) await new Promise((written) => sink.write(piece, written));
      }
      sink.end();
    } catch (error) {
      this.caught = error;
      sink.destroy();
    }
  }
}
