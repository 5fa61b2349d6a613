import type { Message } from '../mcp/message.js';
import type { AuthInfo, MessageExtra, SendOptions, ServerTransport, Transport } from './types.js';

/** A transport in front of another. It passes everything on, until a subclass says otherwise. */
export class Adapter implements ServerTransport {
  onmessage?: Transport['onmessage'];
  onerror?: Transport['onerror'];
  onclose?: Transport['onclose'];
  onshutdown?: () => Promise<void>;
  readonly hasPerRequestStream: boolean | undefined;
  readonly authInfo: AuthInfo | undefined;
  readonly isCall: boolean | undefined;
  readonly namedRevision: string | undefined;
  protected readonly inner: Transport;
  protected isClosed = false;

  constructor(inner: ServerTransport) {
    this.inner = inner;
    this.hasPerRequestStream = inner.hasPerRequestStream;
    this.authInfo = inner.authInfo;
    this.isCall = inner.isCall;
    this.namedRevision = inner.namedRevision;
    inner.onshutdown = async () => this.onshutdown?.();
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
