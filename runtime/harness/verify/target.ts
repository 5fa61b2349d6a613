import type { Binding } from '../../transport/binding.js';
import type { ClientOptions, Transport, Wire } from '../../transport/types.js';
import type { Plan } from '../../../generator/ir/plan.js';

/** The implementation under test, and the mapping that it claims to follow. */
export interface PeerUnderTest {
  plan: Plan;
  binding: Binding & { wire: Wire };
  address: string;
  options: ClientOptions;
  /** The limit on frames that the server is set to. */
  maxMessageBytes: number;
  /** How long an answer may take. */
  timeoutMs: number;
}

/** Our own client transport, with parts of its wire replaced. */
export function transportWith(
  { binding, address, options }: PeerUnderTest,
  changes: Partial<Wire>,
): Transport {
  const original = { ...binding.wire };
  // A transport reads its wire once, as it is made.
  Object.assign(binding.wire, changes);
  try {
    return binding.clientTransport(address, { ...options, exactIntegers: true });
  } finally {
    Object.assign(binding.wire, original);
  }
}
