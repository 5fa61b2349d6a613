import { once } from 'node:events';
import net from 'node:net';
import { PassThrough, type Duplex, type Readable, type Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';

export interface StreamPair {
  input: Readable;
  output: Writable;
}

/** Sits on the bytes between the two ends, so that the harness can cut them up, hold them, or cut the line. */
export class Tap {
  isUsed = false;
  /** Passes bytes on a few at a time. */
  dribbles = false;
  private stall: Promise<void> | undefined;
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
      void this.relay(near, far, false);
      void this.relay(far, near, true);
    });
    this.isUsed = true;
    this.servers.push(server.listen(0, '127.0.0.1'));
    await once(server, 'listening');
    url.host = `127.0.0.1:${(server.address() as net.AddressInfo).port}`;
    return url.href;
  }

  /** Streams for both ends of a transport that runs on a pair of them, as stdio does. */
  pipes(): { client: StreamPair; server: StreamPair } {
    const [client, server] = [0, 1].map(() => ({ input: new PassThrough(), output: new PassThrough() }));
    this.isUsed = true;
    void this.relay(client!.output, server!.input, false);
    void this.relay(server!.output, client!.input, true);
    return { client: client!, server: server! };
  }

  /** Stops passing on what the server sends. Returns what to call to go on. */
  hold(): () => void {
    let release!: () => void;
    this.stall = new Promise((resolve) => (release = resolve));
    return release;
  }

  /** Drops every connection, as the death of a process would. */
  sever(): void {
    for (const server of this.servers.splice(0)) server.close();
    for (const stream of this.streams) {
      if (stream instanceof PassThrough) stream.end();
      else stream.destroy();
    }
  }

  private async relay(source: Duplex, sink: Duplex, isFromServer: boolean): Promise<void> {
    for (const stream of [source, sink]) this.streams.add(stream.on('error', () => {}));
    try {
      for await (const chunk of source.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        if (isFromServer) await this.stall;
        for (let at = 0, size = 1; at < chunk.length; at += size) {
          size = this.dribbles ? (at % 7) + 1 : chunk.length;
          await new Promise((written) => sink.write(chunk.subarray(at, at + size), written));
          if (this.dribbles) await setImmediate();
        }
      }
      sink.end();
    } catch {
      sink.destroy();
    }
  }
}
