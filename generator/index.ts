export { build, type BuildOptions, type BuildResult } from './build/index.js';
export { formatDiagnostics, type Format } from './diagnostics/print.js';
export type { Diagnostic } from './diagnostics/report.js';
export { loadMapping, MappingError, type LoadedMapping } from './load.js';
export type { Plan } from './plan/plan.js';
export type { Mapping } from '../spec/mapping.js';
