import { MAX_MESSAGE_BYTES } from '../../limits.js';
import { closedError, isRequest, otherSide, type Message, type Side } from '../../mcp/message.js';
import { Adapter } from '../adapter.js';
import type { CommonOptions, MessageExtra, SendOptions, ServerTransport, Transport } from '../types.js';
import { Exchange } from './exchange.js';
import { Pages } from './pages.js';
import type { ExchangeRules } from '../../../spec/wire/exchange.js';

/** Applies exchange rules to what one end sends and receives. */
class ExchangeAdapter extends Adapter {
  private readonly side: Side;
  private readonly exchange: Exchange;

  constructor(inner: Transport, side: Side, rules: ExchangeRules, { onLoss }: CommonOptions) {
    super(inner);
    this.side = side;
    this.exchange = new Exchange(rules, onLoss);
  }

  override async send(original: Message, options?: SendOptions): Promise<void> {
    const outbound = this.exchange.toWire(original, this.side);
    if (!outbound && this.isClosed) throw closedError();
    if (!outbound) return;
    const { message, relatedId, answer } = outbound;
    const forget = (): void => void (isRequest(original) && this.exchange.forget(original.id, this.side));
    options?.requestSignal?.addEventListener('abort', forget, { once: true });
    try {
      await super.send(
        message,
        relatedId === undefined ? options : { ...options, relatedRequestId: relatedId },
      );
    } catch (error) {
      forget();
      throw error;
    }
    if (answer) this.receive(answer);
  }

  protected override receive(received: Message, extra?: MessageExtra): void {
    const message = this.exchange.fromWire(received, otherSide(this.side), extra?.relatedRequestId);
    if (message) this.pass(message, extra);
  }

  protected pass(message: Message, extra?: MessageExtra): void {
    super.receive(message, extra);
  }
}

/** A server's end also gathers pages. */
class PagingAdapter extends ExchangeAdapter {
  private readonly pages: Pages;

  constructor(inner: ServerTransport, rules: ExchangeRules, options: CommonOptions) {
    super(inner, 'server', rules, options);
    const { authInfo } = inner;
    this.pages = new Pages(rules, options.maxMessageBytes ?? MAX_MESSAGE_BYTES, (request) =>
      super.pass(request, authInfo && { authInfo }),
    );
  }

  override async send(original: Message, options?: SendOptions): Promise<void> {
    const message = this.pages.fromServer(original);
    if (message) await super.send(message, options);
  }

  protected override pass(message: Message, extra?: MessageExtra): void {
    super.pass(this.pages.fromClient(message), extra);
  }
}

export function clientExchange(
  transport: Transport,
  rules: ExchangeRules | undefined,
  options: CommonOptions,
): Transport {
  return rules ? new ExchangeAdapter(transport, 'client', rules, options) : transport;
}

export function serverExchange(
  transport: ServerTransport,
  rules: ExchangeRules | undefined,
  options: CommonOptions,
): ServerTransport {
  return rules ? new PagingAdapter(transport, rules, options) : transport;
}
