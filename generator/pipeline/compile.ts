import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Report } from '../diagnostics/report.js';
import { planMapping } from '../plan/index.js';
import type { Plan } from '../ir/plan.js';
import { homesOf, type Files } from '../read/files.js';
import { bindingsOf, readMapping, type Model, type ProtoSupply } from '../read/mapping.js';

export interface Compiled {
  model: Model;
  plan: Plan;
  /** The file of a custom channel. */
  channel?: string;
}

/** Reads and plans one mapping. Undefined if that reported an error. */
export function compileMapping(
  path: string,
  include: string[],
  files: Files,
  report: Report,
  supply?: ProtoSupply,
): Compiled | undefined {
  const before = report.errorCount;
  const model = readMapping(resolve(path), include, files, report, supply);
  const plan = model && planMapping(model, report);
  if (!model || !plan) return undefined;
  const { custom } = bindingsOf(model.mapping);
  const candidates = custom ? homesOf(model.path).map((home) => resolve(home, custom.channel)) : [];
  const channel = candidates.find(existsSync) ?? candidates[0];
  if (channel && !existsSync(channel)) files.read(channel, model.places.value(custom, 'channel'));
  return report.errorCount > before ? undefined : { model, plan, channel };
}
