import type { Message } from '../mcp/message.js';
import type { MessageExtra, SendOptions, Transport } from './types.js';

/** A transport in front of another. It passes everything on, until a subclass says otherwise. */
export class Adapter<Inner extends Transport = Transport> implements Transport {
  onmessage?: Transport['onmessage'];
  onerror?: Transport['onerror'];
  onclose?: Transport['onclose'];
  readonly hasPerRequestStream: boolean | undefined;
  protected readonly inner: Inner;
  protected isClosed = false;

  constructor(inner: Inner) {
    this.inner = inner;
    this.hasPerRequestStream = inner.hasPerRequestStream;
    inner.onmessage = (message, extra) => this.receive(message, extra);
    inner.onerror = (error) => this.onerror?.(error);
    inner.onclose = () => {
      this.isClosed = true;
      this.onclose?.();
    };
  }

  setProtocolVersion = (revision: string): void => this.inner.setProtocolVersion?.(revision);

  start(): Promise<void> {
    return this.inner.start();
  }

  send(message: Message, options?: SendOptions): Promise<void> {
    return this.inner.send(message, options);
  }

  close(): Promise<void> {
    return this.inner.close();
  }

  pause(): void {
    this.inner.pause();
  }

  resume(): void {
    this.inner.resume();
  }

  protected receive(message: Message, extra?: MessageExtra): void {
    this.onmessage?.(message, extra);
  }
}
