import type { Context, Frame, ReceivedFrame } from '../../codec/codec.js';
import type { TransportError } from '../../errors.js';
import type { Message, Request } from '../../mcp/message.js';
import type { Connections } from '../connections.js';
import type { ChannelListener, ClientOptions, ListenOptions } from '../types.js';

// What a wire with a call per request provides. A call has one frame from the client, with metadata; any number of
// frames from the server; and a status at its end. Either side may cancel it. Nothing here is particular to one wire.

/** A client's way to its server. It outlives any one connection. */
export interface CallChannel {
  /** The server keeps no session, so it asks nothing of the client, and cancelling a call is all the notice it needs. */
  readonly isStateless?: boolean;
  open?(): Promise<void>;
  /** Starts the call for a request. No event comes before this has returned. */
  call(frame: Frame, request: Request, events: CallEvents): OutgoingCall;
  /** Sends a message that gets no answer. For a cancellation, `cancelled` is its request, if that was in flight. */
  post(frame: Frame, message: Message, cancelled: Request | undefined): Promise<void>;
  /** For a wire whose answers come in parts. Without it, the first response among a call's frames is its answer. */
  gather?(frame: Frame, read: (bytes: Uint8Array) => Message, context: Context): AnswerParts;
  /** Sees each answer first. To put a better one in its place, it may `ask` the server again. Only with this are `params` kept. */
  review?(request: Request, answer: Message, ask: Ask): Promise<Message> | undefined;
  /** Stops reading from every call, or goes on. */
  setPaused(isPaused: boolean): void;
  /** Ends the calls that are still open too. */
  close(): void | Promise<void>;
}

export type Ask = (request: Request) => Promise<Message>;

export interface OutgoingCall {
  cancel(): void;
  /** Until one call has been let in: rejects if the server turns this one away, so that `send` can say why. */
  admitted?: Promise<void>;
}

/** Where a channel reports what comes of one call. */
export interface CallEvents {
  receive(bytes: Uint8Array): void;
  /** The call is over: with a failure of the wire, with a frame that has its status and is the answer, or plainly. */
  end(outcome?: TransportError | ReceivedFrame): void;
  /** Whether it has been answered or cancelled, so that nothing more is awaited of it. */
  isOver(): boolean;
}

export interface AnswerParts {
  /** Takes one frame, and returns what it holds other than the answer. */
  add(bytes: Uint8Array): Message[];
  /** The answer of a call that has ended well. Undefined if it had none. */
  finish(): Message | undefined;
}

/** Where a channel reports what belongs to no call. */
export interface CallReceiver {
  /** The revision in use. */
  revision(): string;
  receive(frame: ReceivedFrame): void;
  report(error: Error): void;
  /** The server or the session is gone for good. */
  lose(error: TransportError): void;
}

/** One call, as it reaches a server. */
export interface IncomingCall {
  /** If an answer cannot be encoded, the server hears of it through `onerror`, and its `send` resolves. */
  readonly reportsUnsentAnswer?: boolean;
  /** Asked of what the server says before its answer. False leaves the message out, and a throw refuses it. */
  takes(message: Message): boolean;
  /** Sends such a message. Returns a promise if the sender should wait before it sends more. */
  write(frame: Frame): void | Promise<void>;
  /** Ends the call with its answer. `frame` is undefined for an error that the mapping has no place for. */
  end(frame: Frame | undefined, answer: Message): void;
  /** Ends the call with no answer from the server: for this reason, or else because the server has closed. */
  abort(error?: TransportError): void;
}

/** All that a binding with a call per request has to provide. */
export interface CallsDefinition<Connect, Listen, Address> {
  connect(target: string, receiver: CallReceiver, options: ClientOptions & Connect): CallChannel;
  /** Adds a `ServedCall` to `connections` for each call. */
  listen(
    address: Address,
    connections: Connections,
    options: ListenOptions & Listen,
  ): Promise<ChannelListener>;
}
