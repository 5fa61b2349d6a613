import type { Plan } from '../../generator/ir/plan.js';
import type { Codec, Context, Frame, ReceivedFrame } from '../codec/codec.js';
import { otherSide, type Message, type RequestId, type Side } from '../mcp/message.js';
import { Exchange } from '../transport/exchange/exchange.js';

export type Coder = Pick<Codec, 'toFrame' | 'fromFrame'>;

/** Both ends of one request, in memory. The request has the id 1, which no wire renames. */
export class Script {
  private readonly coder: Coder;
  private readonly context: Omit<Context, 'from'>;
  private readonly ends: Record<Side, Exchange>;

  constructor({ exchange = { methods: {} } }: Plan, coder: Coder, method: string, revision: string) {
    this.coder = coder;
    this.context = { method, id: 1, revision };
    this.ends = { client: new Exchange(exchange), server: new Exchange(exchange) };
  }

  /** What the sender's end puts on the wire for a message, and what it answers by itself. */
  toWire(from: Side, message: Message): { frame?: Frame; answered?: Message } {
    const outbound = this.ends[from].toWire(message, from);
    return {
      frame: outbound && this.frameOf(from, outbound.message, outbound.relatedId),
      answered: outbound?.answer,
    };
  }

  frameOf(from: Side, message: Message, relatedId?: RequestId): Frame | undefined {
    return this.coder.toFrame(message, { ...this.context, from, relatedId });
  }

  /** What the other end delivers for a frame. */
  fromWire(from: Side, frame: ReceivedFrame): Message[] {
    let relatedId: RequestId | undefined = frame.rpc === undefined ? undefined : 1;
    const decoded = this.coder.fromFrame(frame, {
      ...this.context,
      from,
      onRelatedId: (id) => (relatedId = Number(id)),
    });
    return [decoded]
      .flat()
      .flatMap((each) => this.ends[otherSide(from)].fromWire(each, from, relatedId) ?? []);
  }
}
