import type { Plan } from '../../generator/ir/plan.js';
import type { Codec } from '../codec/codec.js';
import type { Binding } from '../transport/binding.js';
import type { Wire } from '../transport/types.js';

/** A mapping that is ready to run, without having been built. */
export interface LoadedMapping {
  readonly plan: Plan;
  codec: Codec;
  /** Loads the binding, and its library. */
  transport(): Promise<Binding & { wire: Wire }>;
}
