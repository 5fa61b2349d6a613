import type { Plan } from '../../generator/ir/plan.js';
import { loadCatalogue } from '../mcp/catalogue/load.js';
import type { Catalogue } from '../mcp/catalogue/types.js';
import { ODD_IDS, ODDITIES } from './oddities.js';
import type { Random } from './random.js';
import { allSamples, errorSamples, methodSamples, type Sample, type Style } from './samples.js';

/** Each check starts a session, and resolving the catalogue would be most of a short one. */
const catalogues = new Map<string, Catalogue>();

export function catalogueFor(revision: string, mapping?: Pick<Plan, 'extensions'>): Catalogue {
  const key = JSON.stringify([revision, mapping?.extensions]);
  if (!catalogues.has(key)) catalogues.set(key, loadCatalogue([revision], mapping?.extensions));
  return catalogues.get(key)!;
}

/** Every method, result and error of a revision. */
export function catalogueSamples(catalogue: Catalogue): Sample[] {
  return [...allSamples(methodSamples(catalogue)), ...errorSamples(catalogue)];
}

export function randomSamples(catalogue: Catalogue, random: Random, rounds: number): Sample[] {
  const style: Style = {
    includes: (depth) => depth < 8 && random.chance(55),
    choose: (count) => random.below(count),
    length: () => random.below(3),
  };
  return allSamples(methodSamples(catalogue, Array<Style>(rounds).fill(style)));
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
