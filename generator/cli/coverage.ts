import type { Plan } from '../ir/plan.js';
import { count } from '../../runtime/count.js';

export const FATE_WORDS = {
  typed: 'typed',
  embedded: 'embedded',
  local: 'answered locally',
  drop: 'dropped',
  refuse: 'refused',
};

export function coverageLine({ methods, losses }: Plan): string {
  const fates = Object.entries(FATE_WORDS).flatMap(([fate, words]) => {
    const { length } = methods.filter((method) => method.fate === fate);
    return length > 0 ? [`${length} ${words}`] : [];
  });
  const declared =
    losses.length > 0
      ? count(losses.length, 'declared loss or refusal', 'declared losses and refusals')
      : 'no losses';
  return `${count(methods.length, 'method')} (${fates.join(', ')}), ${declared}`;
}
