import type { Codec, Route } from '../../codec/codec.js';
import { parseJson, printJson } from '../../codec/json/text.js';
import { TransportError } from '../../errors.js';
import { preview, Violation } from '../expect.js';
import { Session } from '../session.js';
import { isResponse, memberAt, type Message } from '../../mcp/message.js';
import type { Transport } from '../../transport/types.js';
import { MIRROR_TOOL, type MirrorOrders } from './mirror.js';
import { greeting } from './requests.js';
import { cameEmbedded } from './route.js';
import { transportWith, type PeerUnderTest } from './target.js';

/** A connection to someone else's implementation through our own client transport. */
export class PeerSession extends Session {
  /** How each message that has arrived was framed, by its JSON text. */
  readonly routes = new Map<string, Route>();
  /** The answer to `initialize` or `server/discover`. */
  openingAnswer: Message = {};
  private readonly target: PeerUnderTest;

  constructor(target: PeerUnderTest, revision: string) {
    const { binding, plan, timeoutMs } = target;
    super(
      { codec: binding.wire.codec, mapping: plan, timeoutMs, connect: () => ({ client: this.dial() }) },
      revision,
    );
    this.target = target;
  }

  override async open(): Promise<void> {
    await this.connect(this.subject);
    const [method, params] = greeting(this.revision);
    const message = this.request(method, method, params)?.message ?? {
      jsonrpc: '2.0',
      id: 0,
      method,
      params,
    };
    const { result, error } = (this.openingAnswer = await this.ask(method, message));
    if (result === undefined) throw new Violation(method, `expected a result, but got ${preview(error)}`);
    const agreed = memberAt(result, 'protocolVersion');
    this.client.setProtocolVersion?.(typeof agreed === 'string' ? agreed : this.revision);
    if (method === 'initialize')
      await this.post(this.client, { jsonrpc: '2.0', method: 'notifications/initialized' });
  }

  /** Sends a request, and returns its answer. What else the server says meanwhile stays in the inbox. */
  async ask(name: string, request: Message): Promise<Message> {
    const failures = this.errors.length;
    void this.post(this.client, request);
    const { client } = this.inbox;
    const find = (): number =>
      client.findIndex(({ message }) => isResponse(message) && message.id === request.id);
    await this.until(name, 'no answer came', () => find() !== -1 || this.errors.length > failures);
    const failure = this.errors[failures];
    if (failure instanceof TransportError && failure.kind === 'malformed')
      throw new Violation(name, `the peer sent a malformed frame: ${failure.message}`);
    if (failure) throw new Violation(name, failure.message);
    return client.splice(find(), 1)[0]!.message;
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
    const { binding, plan } = this.target;
    const { codec } = binding.wire;
    const fromFrame: Codec['fromFrame'] = (frame, context) => {
      const message = codec.fromFrame(frame, context);
      this.routes.set(printJson(message), cameEmbedded(plan, frame.bytes, frame.rpc) ? 'embedded' : 'typed');
      return message;
    };
    return transportWith(this.target, {
      codec: { ...codec, decode: (bytes, context) => fromFrame({ bytes }, context), fromFrame },
    });
  }
}
