import * as grpc from '@grpc/grpc-js';
import { RetryingClient } from '../../../bindings/grpc/retrying-client.js';
import { readMetadata } from '../../../bindings/grpc/shared.js';
import type { ReceivedFrame } from '../../../codec/codec.js';
import type { Calls } from '../../../codec/protobuf/calls.js';
import { hasExactError } from '../../../codec/protobuf/status.js';
import { describeError, type TransportError } from '../../../errors.js';
import { preview, Violation } from '../../expect.js';
import type { Message, Request } from '../../../mcp/message.js';
import { within } from '../../../transport/within.js';
import type { BindingPlan } from '../../../../generator/ir/plan.js';
import type { ErrorTables } from '../../../../spec/wire/statuses.js';
import { cameEmbedded, rpcNamed } from '../route.js';
import type { PeerUnderTest } from '../target.js';
import { RawClient, type Answer, type Faults, type Question } from './client.js';
import { accessError, describeStatus } from './grpc-link.js';

/** A server that floods one call must not fill the memory. */
const MOST_PARTS = 100_000;

interface CallOutcome {
  parts: Uint8Array[];
  status: grpc.StatusObject;
}

interface NotificationOutcome {
  wasAnswered: boolean;
  /** By name. */
  status: string;
}

/** The raw client of a wire with a call per request. */
export class CallClient extends RawClient {
  isOpen = true;
  denial: TransportError | undefined;
  private readonly errors: ErrorTables;
  private readonly caller: RetryingClient;

  constructor(
    target: PeerUnderTest,
    { rpcs, errors }: BindingPlan & { kind: 'grpc-calls' },
    revision: string,
    faults: Faults,
  ) {
    super(target, revision, faults);
    this.errors = errors;
    // A unary call is the same on the wire, and as a stream it shows us every response. `RetryingClient` reads no envelope.
    const streams = { rpcs: rpcs.map((rpc) => ({ ...rpc, streaming: true })) } as unknown as Calls;
    this.caller = new RetryingClient(streams, target.address, target.options, target.plan.lifecycle);
  }

  async ask(question: Question): Promise<Answer> {
    const frame = this.frameOf(question);
    const outcome = await this.call(question.name, frame);
    try {
      return this.answerIn(outcome, frame, question.request);
    } catch (error) {
      this.noteFault(describeError(error));
      throw new Violation(question.name, describeError(error));
    }
  }

  askAll(questions: Question[]): Promise<Answer[]> {
    return Promise.all(questions.map((question) => this.ask(question)));
  }

  leaveOpen(request: Request): () => boolean {
    let isOpen = true;
    void this.start(this.frameOf({ name: request.method, request })).then(() => (isOpen = false));
    return () => isOpen;
  }

  async notify(method: string, params?: object): Promise<void> {
    await this.callWithNotification(method, params);
  }

  /** Undefined if the mapping does not carry the notification. */
  async callWithNotification(method: string, params?: object): Promise<NotificationOutcome | undefined> {
    const frame = this.carries(method) && this.encode({ jsonrpc: '2.0', method, ...(params && { params }) });
    if (!frame) return undefined;
    const { parts, status } = await this.call(method, frame);
    // A unary call cannot end well without a response.
    const wasAnswered = parts.length > 0 && rpcNamed(this.target.plan, frame.rpc)!.streaming;
    return { wasAnswered, status: grpc.status[status.code]! };
  }

  drop(): void {
    this.isOpen = false;
    this.caller.close();
  }

  private start(frame: ReceivedFrame): Promise<CallOutcome> {
    return new Promise((resolve) => {
      const parts: Uint8Array[] = [];
      const call = this.caller.start(frame, undefined, {
        onBytes: (bytes) => void (parts.push(bytes) > MOST_PARTS && call.cancel()),
        onEnd: (status) => {
          this.denial = hasExactError(this.errors, readMetadata(status.metadata))
            ? undefined
            : accessError(status);
          resolve({ parts, status });
        },
      });
    });
  }

  private async call(name: string, frame: ReceivedFrame): Promise<CallOutcome> {
    const outcome = this.start(frame);
    const ms = this.patienceFor(frame);
    if (await within(ms, outcome)) return outcome;
    throw new Violation(name, `the call did not end in ${ms} ms`);
  }

  private answerIn({ parts, status }: CallOutcome, { rpc }: ReceivedFrame, request: Request): Answer {
    const { binding, plan, options } = this.target;
    const context = { ...this.context('server', request), maxMessageBytes: options.maxMessageBytes };
    const read = (frame: Partial<ReceivedFrame>): Message[] =>
      [binding.wire.codec.fromFrame({ bytes: new Uint8Array(), rpc, ...frame }, context)].flat();
    if (status.code !== grpc.status.OK) {
      const metadata = readMetadata(status.metadata);
      const { code } = status;
      return {
        message: read({ status, metadata })[0]!,
        isEmbedded: false,
        status: {
          code,
          description: describeStatus(status),
          hasExactError: hasExactError(this.errors, metadata),
        },
      };
    }
    const messages = read({ parts });
    const stray = messages.slice(0, -1).find(({ id, method }) => id !== undefined || method === undefined);
    if (stray) throw new Error(`only notifications may come before the answer, but ${preview(stray)} came`);
    const last = parts.at(-1);
    if (messages.length > 1 && last && read({ bytes: last }).every(({ method }) => method !== undefined))
      this.noteFault(`on ${rpc}, a notification came after the answer`);
    return { message: messages.at(-1)!, isEmbedded: last !== undefined && cameEmbedded(plan, last, rpc) };
  }
}
