import type { Plan } from '../../../generator/ir/plan.js';
import type { Codec, Context, ReceivedFrame } from '../../codec/codec.js';
import type { Message } from '../../mcp/message.js';
import { preview, Violation } from '../expect.js';
import { base64Of } from '../interpreter/json.js';
import { expectReading, roundTrip } from '../round-trip.js';
import { shrink } from '../shrink.js';

/** An input for a codec. The interpreter says what should come of it. */
export type Probe = { name: string; context: Context } & ({ message: Message } | { frame: ReceivedFrame });

const LONGEST_SHOWN = 400;

function violationOf(step: () => unknown): Violation | undefined {
  try {
    step();
  } catch (error) {
    if (error instanceof Violation) return error;
    throw error;
  }
  return undefined;
}

/** Throws a `Violation` that shows the frame, or the smallest message that fails in the same way. */
export async function tryProbe(codec: Codec, plan: Plan, probe: Probe): Promise<void> {
  const { name, context } = probe;
  if ('frame' in probe) {
    const found = violationOf(() => expectReading(codec, plan, name, probe.frame, context));
    if (!found) return;
    const { bytes, parts = [bytes] } = probe.frame;
    throw new Violation(
      `${name}, as ${preview(parts.map(base64Of).join(' '), LONGEST_SHOWN)}`,
      found.message,
      found.path,
    );
  }
  const attempt = (message: Message): Violation | undefined =>
    violationOf(() => roundTrip(codec, plan, { name, message }, context));
  const first = attempt(probe.message);
  if (!first) return;
  // A list's items move as it shrinks.
  const placeOf = ({ path }: Violation): string | undefined => path?.replace(/\[\d+\]/g, '[]');
  const small = await shrink(
    probe.message,
    (each) => {
      const found = attempt(each);
      return (
        found !== undefined &&
        each.jsonrpc === probe.message.jsonrpc &&
        each.id === probe.message.id &&
        placeOf(found) === placeOf(first)
      );
    },
    { tries: 200 },
  );
  const { message, path } = attempt(small) ?? first;
  throw new Violation(`${name}, shrunk to ${preview(small, LONGEST_SHOWN)}`, message, path);
}
