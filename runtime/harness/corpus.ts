import type { Plan } from '../../generator/ir/plan.js';
import { loadCatalogue } from '../mcp/catalogue/load.js';
import type { Catalogue } from '../mcp/catalogue/types.js';
import { ODD_IDS, ODDITIES } from './oddities.js';
import type { Random } from './random.js';
import { errorSamples, methodSamples, type Sample, type Style } from './samples.js';

export function catalogueFor(revision: string, mapping?: Pick<Plan, 'extensions'>): Catalogue {
  return loadCatalogue([revision], mapping?.extensions);
}

/** Every method, result and error of a revision. */
export function catalogueSamples(catalogue: Catalogue): Sample[] {
  return [
    ...methodSamples(catalogue).flatMap(({ calls, results }) => [...calls, ...results]),
    ...errorSamples(catalogue),
  ];
}

export function randomSamples(catalogue: Catalogue, random: Random, rounds: number): Sample[] {
  const style: Style = {
    includes: (depth) => depth < 8 && random.chance(55),
    choose: (count) => random.below(count),
    length: () => random.below(3),
  };
  return methodSamples(catalogue, Array<Style>(rounds).fill(style)).flatMap(({ calls, results }) => [
    ...calls,
    ...results,
  ]);
}

export function oddSamples(revision: string): Sample[] {
  const idSamples = [...ODD_IDS, 2n ** 62n + 1n].map((id) => ({
    ...ODDITIES[1]!,
    name: `the id ${typeof id === 'string' ? `"${id}"` : id}`,
    id,
  }));
  return [...ODDITIES.map((oddity) => ({ ...oddity, id: 1 })), ...idSamples].flatMap(
    ({ name, method, params, answer, id }): Sample[] => [
      {
        name: `${name}: request`,
        from: 'client',
        method,
        revision,
        message: { jsonrpc: '2.0', id, method, params },
      },
      {
        name: `${name}: answer`,
        from: 'server',
        method,
        revision,
        message: { jsonrpc: '2.0', id, ...answer },
      },
    ],
  );
}
