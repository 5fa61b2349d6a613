import type { Codec } from '../codec/codec.js';
import type { Message, RequestId } from '../mcp/message.js';
import type { Binding } from './binding.js';
import type {
  ClientOptions,
  Listener,
  ListenOptions,
  MessageExtra,
  ServerTransport,
  Transport,
} from './types.js';

// The types that generated code gives to messages. They describe a peer that follows MCP; nothing validates.

/** A request or a notification. */
type MethodMessage<Method> = Pick<Message, 'jsonrpc' | 'result' | 'error'> & {
  id?: RequestId;
  method: Method;
};

/** `params` may be absent if all of its members are optional. */
type WithParams<Params> = Record<never, never> extends Params ? { params?: Params } : { params: Params };

/**
 * A message of one of `Methods`, a response, or a message of any other method. That last one matches every comparison of
 * `method`, so its `params` are `never`: any other type would be mixed into the params of the known methods.
 */
export type MessageOf<Methods extends Record<keyof Methods, { params: unknown }>> =
  | { [Name in keyof Methods]: MethodMessage<Name> & WithParams<Methods[Name]['params']> }[keyof Methods]
  | (Omit<Message, 'method'> & { method?: undefined })
  | (MethodMessage<string> & { params: never });

type Handler<Received> = (message: Received, extra?: MessageExtra) => void;

/** `undefined`, except under `exactOptionalPropertyTypes`, where SDK v1 takes no `onmessage` that may be that. */
type Unset = { handler: undefined } extends Partial<{ handler: () => void }> ? undefined : never;

/**
 * A transport that takes a handler for `Received`. Reading `onmessage` gives a handler for any message, which keeps
 * the transport assignable to `Transport` and to the types of the SDKs.
 */
export type TypedTransport<Received, Base extends Transport = Transport> = Omit<Base, 'onmessage'> & {
  get onmessage(): Handler<Message> | Unset;
  set onmessage(handler: Handler<Received> | undefined);
};

// These two have names so that the declarations of a generated transport need not spell out its options.
export type TypedClientFactory<Received, Target, Options> = (
  target: Target,
  options?: ClientOptions & Options,
) => TypedTransport<Received>;

export type TypedListenFunction<Received, Address, Options> = (
  address: Address,
  onTransport: (transport: TypedTransport<Received, ServerTransport>) => unknown,
  options?: ListenOptions & Options,
) => Promise<Listener>;

/** `Binding`, with transports that deliver `Received`. */
export interface TypedBinding<Received, Connect, Listen, Target, Address> {
  /** A transport for a client of SDK v1 or v2. It connects on `start`. */
  clientTransport: TypedClientFactory<Received, Target, Connect>;
  /** Calls `onTransport` for each connection. It needs no SDK. */
  listen: TypedListenFunction<Received, Address, Listen>;
  /** Serves both eras with servers of SDK v2, one for each connection. */
  serve: Binding<Connect, Listen, Target, Address>['serve'];
}

/** Returns `binding` itself, with transports that deliver the type of message that `_codec` decodes. */
export function typedBinding<Received extends Message, Connect, Listen, Target, Address>(
  _codec: Codec<Received>,
  binding: Binding<Connect, Listen, Target, Address>,
): TypedBinding<Received, Connect, Listen, Target, Address> {
  return binding as TypedBinding<Received, Connect, Listen, Target, Address>;
}
