import type { IncomingMessage, ServerResponse } from 'node:http';
import { printJsonBytes } from '../../codec/json/text.js';
import type { Message } from '../../mcp/message.js';
import { drained } from '../writable.js';

/** A quiet stream gets a comment this often, so that nothing on the way takes it for dead. */
const KEEPALIVE_MS = 15_000;

const EVENT_START = Buffer.from('event: message\ndata: ');
const EVENT_END = Buffer.from('\n\n');

export function sendJson(response: ServerResponse, status: number, body: Uint8Array): void {
  response.writeHead(status, { 'content-type': 'application/json', 'content-length': body.length }).end(body);
}

export function sendMessage(response: ServerResponse, status: number, message: Message): void {
  sendJson(response, status, printJsonBytes(message));
}

export function accepts({ headers: { accept = '*/*' } }: IncomingMessage, type: string): boolean {
  return accept.toLowerCase().includes(type) || accept.includes('*/*');
}

/** The response to one request: plain JSON if the answers are all that it carries, and otherwise an event stream. */
export class Reply {
  readonly canStream: boolean;
  /** Called if the client goes away first. */
  ongone: (() => void) | undefined;
  private readonly response: ServerResponse;
  private readonly isBatch: boolean;
  private readonly mustStream: boolean;
  private readonly answers: Uint8Array[] = [];
  private awaited: number;
  private isStreaming = false;
  private keepalive: NodeJS.Timeout | undefined;

  /** `awaited` is how many answers end it. */
  constructor(request: IncomingMessage, response: ServerResponse, awaited: number, isBatch = false) {
    this.response = response;
    this.awaited = awaited;
    this.isBatch = isBatch;
    this.canStream = accepts(request, 'text/event-stream');
    this.mustStream = !accepts(request, 'application/json');
    if (this.canStream) this.keepalive = setInterval(() => this.startStream().write(':\n\n'), KEEPALIVE_MS);
    response.on('close', () => {
      clearInterval(this.keepalive);
      if (!response.writableEnded) this.ongone?.();
    });
  }

  get isOpen(): boolean {
    return !this.response.writableEnded && !this.response.destroyed;
  }

  startStream(): ServerResponse {
    const { response } = this;
    if (this.isStreaming) return response;
    this.isStreaming = true;
    response
      .writeHead(200, {
        'content-type': 'text/event-stream',
        'cache-control': 'no-cache',
        'x-accel-buffering': 'no',
      })
      .flushHeaders();
    for (const answer of this.answers.splice(0)) void this.event(answer)?.catch(() => {});
    return response;
  }

  /** Returns a promise if the client is behind with its reading. */
  event(bytes: Uint8Array): Promise<void> | undefined {
    const response = this.startStream();
    return response.write(Buffer.concat([EVENT_START, bytes, EVENT_END])) ? undefined : drained(response);
  }

  /** With no bytes, the request was cancelled and gets no answer. */
  answer(bytes: Uint8Array | undefined, status = 200): void {
    if (!this.isOpen) return;
    if (bytes && (this.isStreaming || this.mustStream)) void this.event(bytes)?.catch(() => {});
    else if (bytes) this.answers.push(bytes);
    if (--this.awaited > 0) return;
    if (this.answers.length === 0) return this.end();
    clearInterval(this.keepalive);
    if (status === 401) this.response.setHeader('www-authenticate', 'Bearer error="invalid_token"');
    sendJson(
      this.response,
      status,
      this.isBatch
        ? Buffer.from(`[${this.answers.map((answer) => Buffer.from(answer)).join()}]`)
        : this.answers[0]!,
    );
  }

  /** How many bytes wait for the client to read them. */
  get backlog(): number {
    return this.response.writableLength;
  }

  /** Ends it without waiting for a client that has stopped reading. */
  abandon(): void {
    if (this.response.writableNeedDrain) this.response.destroy();
    else this.end();
  }

  end(): void {
    clearInterval(this.keepalive);
    if (this.isOpen) this.startStream().end();
  }
}
