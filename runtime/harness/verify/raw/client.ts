import { travels } from '../../../../generator/ir/plan.js';
import type { Context, Frame, ReceivedFrame } from '../../../codec/codec.js';
import { TransportError } from '../../../errors.js';
import { NotApplicable } from '../../check.js';
import { preview } from '../../expect.js';
import { Session } from '../../session.js';
import { memberAt, type Message, type Request, type Side } from '../../../mcp/message.js';
import type { PeerUnderTest } from '../target.js';

/** An answer as it was on the wire. */
export interface Answer {
  message: Message;
  isEmbedded: boolean;
  /** Set where a call ended with a status in place of a response. */
  status?: { code: number; description: string; hasExactError: boolean };
}

export interface Question {
  /** What a failure calls it. */
  name: string;
  request: Request;
  /** What is sent, if that is not the request as our codec writes it. */
  frame?: ReceivedFrame;
}

/** The breaches of the framing that any connection of one run has seen. */
export type Faults = Set<string>;

const MOST_FAULTS = 20;

/** A frame gets this much more time for each MiB of its size. */
const MS_PER_MIB = 1000;

export function codeOf({ message }: Answer): unknown {
  return memberAt(message.error, 'code');
}

/** `"error": null` is no error. One check objects to it, so the others need not. */
export function hasError({ message }: Answer): boolean {
  return message.error !== undefined && message.error !== null;
}

export function hasResult(answer: Answer): boolean {
  return answer.message.result !== undefined && !hasError(answer);
}

export function describeAnswer(answer: Answer): string {
  const { message, status } = answer;
  if (status) return status.description;
  return !hasError(answer) ? `the result ${preview(message.result)}` : `the error ${preview(message.error)}`;
}

/** A client that sends any bytes, and shows answers as they came. Our transports would repair or drop the wrong ones. */
export abstract class RawClient {
  readonly target: PeerUnderTest;
  /** The one asked for, until the server agrees on another. */
  revision: string;
  private readonly faults: Faults;
  private readonly samples: Session;
  private lastId: number;

  constructor(target: PeerUnderTest, revision: string, faults: Faults) {
    this.target = target;
    this.revision = revision;
    this.faults = faults;
    // It only makes requests, and never connects.
    this.samples = new Session({ codec: target.binding.wire.codec, mapping: target.plan } as never, revision);
    // Where ids are carried, the small ones are kept for the check of odd ids.
    this.lastId = target.plan.ids === 'carried' ? 100 : 0;
  }

  abstract readonly isOpen: boolean;
  /** Set if the server could not be reached, or did not let us in. */
  abstract readonly denial: TransportError | undefined;
  /** Throws a `Violation` if no answer comes. */
  abstract ask(question: Question): Promise<Answer>;
  /** Sends all before it waits for any. */
  abstract askAll(questions: Question[]): Promise<Answer[]>;
  /** Sends a request that may stay unanswered. Returns what tells whether it still is. */
  abstract leaveOpen(request: Request): () => boolean;
  abstract notify(method: string, params?: object): Promise<void>;
  /** Goes away without a farewell. */
  abstract drop(): void;

  async close(): Promise<void> {
    this.drop();
  }

  /** Whether a client's messages of this method reach the wire, and its requests are answered there. */
  carries(method: string): boolean {
    const { methods, otherMethods, exchange, lifecycle } = this.target.plan;
    const planned = methods.find(({ name }) => name === method);
    if (lifecycle?.local.includes(method) || exchange?.methods[method]?.unanswered) return false;
    return planned
      ? this.samples.catalogue.methods.has(method) && travels(planned, 'client')
      : travels(otherMethods);
  }

  /** A request with a new id, and the `_meta` that the revision needs. Undefined if the mapping does not carry it. */
  tryRequest(method: string, params: object = {}): Request | undefined {
    const parcel = this.carries(method) ? this.samples.request(method, method, params, 1) : undefined;
    return parcel && this.again(parcel.message as Request);
  }

  request(method: string, params?: object): Request {
    const request = this.tryRequest(method, params);
    if (!request) throw new NotApplicable(`the mapping does not carry ${method}`);
    return request;
  }

  /** The same request with a new id, as MCP lets a connection use each only once. */
  again(request: Request): Request {
    return { ...request, id: ++this.lastId };
  }

  context(from: Side, { id, method }: Message): Context {
    const known = { from, id, revision: this.revision, maxMessageBytes: Infinity } as Context;
    return from === 'server' || this.target.plan.binding.kind === 'grpc-calls'
      ? { ...known, method: method as string | undefined }
      : known;
  }

  /** Undefined if the mapping does not carry the message. `about` is the request that an answer is to. */
  encode(message: Message, from: Side = 'client', about = message): Frame | undefined {
    return this.unlessRefused(() =>
      this.target.binding.wire.codec.toFrame(message, this.context(from, about)),
    );
  }

  /** What the document makes of a frame that is sent for `request`. Undefined if it is malformed. */
  reading(frame: ReceivedFrame, request: Message): Message | undefined {
    return this.unlessRefused(() =>
      this.target.binding.wire.codec.fromFrame(frame, this.context('client', request)),
    );
  }

  protected frameOf({ request, frame }: Question): ReceivedFrame {
    const sent = frame ?? this.encode(request);
    if (!sent) throw new NotApplicable(`the mapping does not carry ${preview(request)}`);
    return sent;
  }

  protected patienceFor({ bytes }: ReceivedFrame): number {
    return this.target.timeoutMs + Math.floor(bytes.length / 2 ** 20) * MS_PER_MIB;
  }

  protected noteFault(problem: string): void {
    if (this.faults.size < MOST_FAULTS) this.faults.add(problem);
  }

  private unlessRefused<T>(convert: () => T): T | undefined {
    try {
      return convert();
    } catch (error) {
      if (error instanceof TransportError) return undefined;
      throw error;
    }
  }
}
