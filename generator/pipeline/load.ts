import { existsSync, readFileSync } from 'node:fs';
import type { LoadedMapping } from '../../runtime/harness/loaded-mapping.js';
import { packagePath } from '../../runtime/package-path.js';
import { formatDiagnostics } from '../diagnostics/print.js';
import type { Diagnostic } from '../diagnostics/report.js';
import type { Plan } from '../ir/plan.js';
import { isShipped, shippedNames } from './shipped.js';

/** A mapping that cannot be used. With no diagnostics, it was not even found. */
export class MappingError extends Error {
  override readonly name = 'MappingError';
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[], message = formatDiagnostics(diagnostics).trimEnd()) {
    super(message);
    this.diagnostics = diagnostics;
  }
}

async function loadShipped(name: string): Promise<LoadedMapping> {
  let plan: Plan | undefined;
  const { codec } = await import(new URL(`../../generated/${name}/codec.js`, import.meta.url).href);
  return {
    codec,
    get plan() {
      return (plan ??= JSON.parse(
        readFileSync(packagePath('generated', name, 'mapping.json'), 'utf8'),
      ) as Plan);
    },
    transport: () => import(`omcp-mapgen/transports/${name}`),
  };
}

/** Takes a shipped name, or the path of a mapping. A shipped one loads nothing of the compiler. */
export async function loadMapping(mapping: string, include: string[] = []): Promise<LoadedMapping> {
  if (isShipped(mapping)) return loadShipped(mapping);
  if (!existsSync(mapping))
    throw new MappingError(
      [],
      `${mapping} is neither a file nor a shipped mapping (${shippedNames().join(', ')})`,
    );
  const { loadSource } = await import('./in-memory.js');
  return loadSource(mapping, include);
}
