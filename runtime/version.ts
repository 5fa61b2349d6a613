import { TransportError } from './errors.js';

/** Raised whenever generated code needs something more of the runtime. */
export const RUNTIME_VERSION = 4;

export function checkRuntime(wanted: number): void {
  if (wanted >= 1 && wanted <= RUNTIME_VERSION) return;
  throw new TransportError(
    'configuration',
    `this code was generated for runtime ${wanted}, but omcp-mapgen has ${RUNTIME_VERSION}: run \`omcp-mapgen build\` again`,
  );
}
