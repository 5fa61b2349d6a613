import type { Codec, Context, Loss } from '../../codec/codec.js';
import { TransportError } from '../../errors.js';
import { formatFailure } from '../check.js';
import { expectSame, Violation } from '../expect.js';
import { afterLosses } from '../mutate.js';
import { roundTrip } from '../round-trip.js';
import type { Message } from '../../mcp/message.js';
import type { Plan } from '../../../generator/ir/plan.js';
import type { LoadedMapping } from '../loaded-mapping.js';

export type RecordedFate = 'typed' | 'embedded' | 'answered locally' | 'dropped' | 'refused' | 'changed';

export interface Judgement {
  fate: RecordedFate;
  /** Set for a finding. */
  problem?: string;
}

const NAME = 'the message';

/** The names of members that MCP does not define are in the paths, so there may be any number. */
const MOST_KINDS_OF_LOSS = 10_000;

/** The reason and the path, without the places of items. */
function kindOf({ reason, steps }: Loss): string {
  return [reason, ...steps.filter((step) => typeof step === 'string')].join('\n');
}

export function refused(reason: string): Judgement {
  return { fate: 'refused', problem: `refused: ${reason}` };
}

/** Sends single messages through a codec, and compares what comes out. */
export class Crossing {
  readonly onLoss: (loss: Loss) => void;
  private readonly codec: Codec;
  private readonly plan: Plan;
  private readonly maxMessageBytes: number | undefined;
  /** The kinds of loss that the harness has found declared. Its judgement is too slow to ask for each message. */
  private readonly declared = new Set<string>();

  constructor(
    { codec, plan }: LoadedMapping,
    onLoss: (loss: Loss) => void,
    maxMessageBytes: number | undefined,
  ) {
    this.codec = codec;
    this.plan = plan;
    this.onLoss = onLoss;
    this.maxMessageBytes = maxMessageBytes;
  }

  /** It changes `context`, which the caller makes for this one message. */
  judge(message: Message, context: Context): Judgement {
    const losses: Loss[] = [];
    context.maxMessageBytes = this.maxMessageBytes;
    context.onLoss = (loss) => losses.push(loss);
    let isEncoded = false;
    try {
      const frame = this.codec.toFrame(message, context);
      isEncoded = true;
      context.onLoss = undefined;
      if (frame)
        expectSame(
          NAME,
          losses.length > 0 ? afterLosses(message, losses) : message,
          this.codec.fromFrame(frame, context),
        );
      if (losses.length > 0) this.account(losses, message, context);
      return { fate: frame?.route ?? 'dropped' };
    } catch (error) {
      if (error instanceof Violation)
        return { fate: 'changed', problem: formatFailure({ ...error, detail: error.message }) };
      if (!(error instanceof TransportError)) throw error;
      return isEncoded
        ? { fate: 'changed', problem: `its own frame does not decode: ${error.message}` }
        : refused(error.message);
    }
  }

  private account(losses: Loss[], message: Message, context: Context): void {
    if (losses.some((loss) => !this.declared.has(kindOf(loss))))
      roundTrip(this.codec, this.plan, { name: NAME, message }, context);
    if (this.declared.size > MOST_KINDS_OF_LOSS) this.declared.clear();
    for (const loss of losses) {
      this.declared.add(kindOf(loss));
      this.onLoss(loss);
    }
  }
}
