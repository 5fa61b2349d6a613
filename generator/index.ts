export { build, type BuildOptions, type BuildResult } from './pipeline/index.js';
export { formatDiagnostics, type Format } from './diagnostics/print.js';
export type { Diagnostic } from './diagnostics/report.js';
export { loadMapping, MappingError } from './pipeline/load.js';
export type { LoadedMapping } from '../runtime/harness/loaded-mapping.js';
export type { Plan } from './ir/plan.js';
export type { Mapping } from '../spec/mapping.js';
