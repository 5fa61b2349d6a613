import { join } from 'node:path';
import { compileAll } from '../../dist/generator/pipeline/index.js';
import { Report } from '../../dist/generator/diagnostics/report.js';
import { Files } from '../../dist/generator/read/files.js';
import { cleanup } from './cleanup.mjs';

/** What reading and planning say of the mapping or folder `name` among `files`. */
export function diagnosticsOf(files, name) {
  const report = new Report();
  compileAll([join(cleanup.folder(files), name)], [], new Files(report), report);
  return report.diagnostics.map(({ severity, code, help }) => ({ severity, code, help }));
}
