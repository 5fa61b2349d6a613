import type { Codec, Frame, ReceivedFrame, Route } from '../../runtime/codec/codec.js';
import { parseJson, printJson } from '../../runtime/codec/json-text.js';
import { seek } from '../../runtime/codec/protobuf/cases.js';
import { TransportError } from '../../runtime/errors.js';
import { NotApplicable } from '../../runtime/harness/check.js';
import { preview, Violation } from '../../runtime/harness/expect.js';
import { Session } from '../../runtime/harness/session.js';
import { isResponse, memberAt, MODERN_REVISION, type Message } from '../../runtime/message.js';
import type { Binding } from '../../runtime/transport/binding.js';
import type { ClientOptions, Transport, Wire } from '../../runtime/transport/types.js';
import { carriersOf } from '../plan/nodes.js';
import type { Plan } from '../plan/plan.js';
import { MIRROR_TOOL, type MirrorOrders } from './mirror.js';

export interface Peer {
  plan: Plan;
  binding: Binding & { wire: Wire };
  address: string;
  options: ClientOptions;
}

/** Stands for a frame that no encoder of ours would write. */
const FORGED = 'omcp-mapgen/forged';

/** Tells by its bytes which route a frame took. */
function routeReader({ encoding }: Plan): (frame: ReceivedFrame) => Route {
  if (encoding.kind !== 'protobuf')
    return ({ bytes }) => (encoding.kind === 'cbor' && bytes[0] === 0xd9 ? 'embedded' : 'typed');
  const paths = Object.values(encoding.nodes)
    .flatMap(carriersOf)
    .flatMap(({ embeds, field }) => (embeds ? [field.path] : []));
  return ({ bytes }) => (paths.some((path) => seek(bytes, path)) ? 'embedded' : 'typed');
}

/** A client's connection to someone else's implementation. */
export class Probe extends Session {
  /** How each message that has arrived was framed, by its JSON text. */
  readonly routes = new Map<string, Route>();
  private readonly peer: Peer;
  private forged: Frame | undefined;

  constructor(peer: Peer, revision: string) {
    super(
      { codec: peer.binding.wire.codec, mapping: peer.plan, connect: () => ({ client: this.dial() }) },
      revision,
    );
    this.peer = peer;
  }

  override async open(): Promise<void> {
    await this.connect(this.subject);
    const isModern = this.revision >= MODERN_REVISION;
    const greeting = {
      protocolVersion: this.revision,
      capabilities: {},
      clientInfo: { name: 'omcp-mapgen verify', version: '1' },
    };
    const [method, params] = isModern ? ['server/discover', {}] : ['initialize', greeting];
    const message = this.request(method, method, params)?.message ?? {
      jsonrpc: '2.0',
      id: 0,
      method,
      params,
    };
    const answer = await this.ask(method, message);
    if (answer.error)
      throw new NotApplicable(`the server does not speak ${this.revision}: ${preview(answer.error)}`);
    this.client.setProtocolVersion?.(this.revision);
    if (!isModern) await this.post(this.client, { jsonrpc: '2.0', method: 'notifications/initialized' });
  }

  /** Sends a request, and returns the next answer. What else the server says meanwhile stays in the inbox. */
  async ask(name: string, request: Message): Promise<Message> {
    const failures = this.errors.length;
    void this.post(this.client, request);
    const { client } = this.inbox;
    const find = (): number => client.findIndex(({ message }) => isResponse(message));
    await this.until(name, 'no answer came', () => find() !== -1 || this.errors.length > failures);
    const failure = this.errors[failures];
    if (failure instanceof TransportError && failure.kind === 'malformed')
      throw new Violation(name, `the peer sent a malformed frame: ${failure.message}`);
    if (failure) throw new Violation(name, failure.message);
    return client.splice(find(), 1)[0]!.message;
  }

  /** As `ask`, for bytes that are sent as they are. They hold the id 1, if any. */
  askForged(name: string, frame: Omit<Frame, 'route'>): Promise<Message> {
    this.forged = { ...frame, route: 'typed' };
    return this.ask(name, { jsonrpc: '2.0', id: 1, method: FORGED });
  }

  /** Gives the mirror its orders, and returns what it has heard since the last. Undefined if the server is no mirror. */
  async mirror(orders: MirrorOrders): Promise<Message[] | undefined> {
    const call = this.request('a call to the mirror', 'tools/call', { name: MIRROR_TOOL, arguments: orders });
    const text =
      call &&
      memberAt(
        (memberAt((await this.ask(call.name, call.message)).result, 'content') as unknown[])?.[0],
        'text',
      );
    const [marker, ...lines] = typeof text === 'string' ? text.split('\n') : [];
    return marker === 'heard' ? lines.filter(Boolean).map((line) => parseJson(line) as Message) : undefined;
  }

  private dial(): Transport {
    const { binding, plan, address, options } = this.peer;
    const { codec } = binding.wire;
    const routeOf = routeReader(plan);
    const fromFrame: Codec['fromFrame'] = (frame, context) => {
      const message = codec.fromFrame(frame, context);
      this.routes.set(printJson(message), routeOf(frame));
      return message;
    };
    // A transport takes its codec from the wire as it is made.
    binding.wire.codec = {
      ...codec,
      toFrame: (message: Message, context) =>
        message.method === FORGED ? this.forged : codec.toFrame(message, context),
      decode: (bytes, context) => fromFrame({ bytes }, context),
      fromFrame,
    };
    try {
      return binding.clientTransport(address, { ...options, exactIntegers: true });
    } finally {
      binding.wire.codec = codec;
    }
  }
}
