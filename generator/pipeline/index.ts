import { join, resolve } from 'node:path';
import { Violation } from '../../runtime/harness/expect.js';
import { Report, type Diagnostic } from '../diagnostics/report.js';
import { Source, type Place } from '../diagnostics/source.js';
import type { Plan } from '../ir/plan.js';
import { Files, isFolder, portablePath } from '../read/files.js';
import type { ProtoSupply } from '../read/mapping.js';
import { compileMapping, type Compiled } from './compile.js';
import { discoverMappings } from './discover.js';
import { withoutInterruption } from './drafts.js';
import {
  applyChanges,
  compareFolder,
  generatedFolders,
  isManifest,
  isMissingPage,
  type Change,
} from './output.js';
import { detachUsers, withSharedCodec } from './shared-codecs.js';

export interface BuildOptions {
  /** Files, or folders of them. With none, all of `./mappings`, and folders that no mapping gives any longer are removed. */
  mappings?: string[];
  /** `./generated` by default. */
  out?: string;
  /** Folders in which to look for imports. */
  include?: string[];
  /** Compares, and writes nothing. */
  check?: boolean;
}

export interface BuildResult {
  ok: boolean;
  diagnostics: Diagnostic[];
  built: { plan: Plan; folder: string; changed: number }[];
  /** Every file that was read, or looked for. */
  inputs: string[];
}

/** What each folder was last given, so that a rebuild prints only the mappings that changed. */
export type BuildCache = Map<string, { key: string; files: Map<string, string> }>;

export const DEFAULT_FOLDER = 'mappings';

export function compileAll(
  paths: string[],
  include: string[],
  files: Files,
  report: Report,
  supply?: ProtoSupply,
): Compiled[] {
  const compiled: Compiled[] = [];
  for (const path of new Set(paths.map((each) => resolve(each)))) {
    const before = report.errorCount;
    const found = isFolder(path) ? discoverMappings(path, report) : [path];
    if (found.length === 0 && report.errorCount === before) {
      const source = new Source(path, '');
      report.add('unreadable-file', source.at(), {
        reason: `${source.displayPath} holds no mapping`,
        help: 'run `omcp-mapgen init`, or name a file',
      });
    }
    for (const file of found) {
      // An annotated .proto that a YAML mapping builds on is part of that mapping.
      const isOverlaid = compiled.some(
        ({ model, sameAs }) =>
          !sameAs && model.protos?.files.some((each) => each.isRoot && each.index.source.path === file),
      );
      const result =
        isFolder(path) && isOverlaid ? undefined : compileMapping(file, include, files, report, supply);
      const twin = result && compiled.find(({ plan }) => plan.name === result.plan.name);
      const placeOfName = ({ model }: Compiled): Place => model.places.value(model.mapping, 'name');
      if (twin)
        report.add('duplicate-name', placeOfName(result), { name: twin.plan.name }, placeOfName(twin));
      else if (result) compiled.push(result);
    }
  }
  return compiled;
}

/** The files of a mapping's folder. Undefined after a diagnostic. */
export async function filesOf(
  { plan, model, channel }: Compiled,
  folder: string,
  report: Report,
  cache?: BuildCache,
): Promise<Map<string, string> | undefined> {
  const { emitFiles } = await import('./files.js');
  const specifier =
    channel &&
    portablePath(folder, channel)
      .replace(/\.([cm]?)ts$/, '.$1js')
      .replace(/^(?!\.\.\/)/, './');
  const key = cache
    ? JSON.stringify([plan, specifier, model.protos?.files.map(({ index }) => index.source.text)])
    : '';
  const cached = cache?.get(folder);
  try {
    const files = cached?.key === key ? cached.files : await emitFiles(plan, model.protos, specifier);
    cache?.set(folder, { key, files });
    return files;
  } catch (error) {
    // The examples and vectors are made by running the new codec, which is held to its laws meanwhile.
    if (!(error instanceof Violation)) throw error;
    const reason =
      error.path && !error.message.includes(error.path) ? `${error.path}: ${error.message}` : error.message;
    report.add('broken-codec', model.places.value(model.mapping, 'name'), {
      name: plan.name,
      subject: error.subject,
      reason,
    });
    return undefined;
  }
}

/** Compiles mappings into their folders. If there is any error, nothing is written. */
export async function build(options: BuildOptions = {}, cache?: BuildCache): Promise<BuildResult> {
  const { mappings = [], include = [], check } = options;
  const out = resolve(options.out ?? 'generated');
  const report = new Report();
  const files = new Files(report);
  const isPartial = mappings.length > 0;
  const compiled = compileAll(isPartial ? mappings : [DEFAULT_FOLDER], include, files, report);
  const wanted = new Map<string, Map<string, string>>();
  for (const each of report.errorCount === 0 ? compiled : []) {
    const own = await filesOf(each, join(out, each.plan.name), report, cache);
    if (own) wanted.set(each.plan.name, own);
  }
  const built: BuildResult['built'] = [];
  const changes: Change[] = [];
  if (report.errorCount === 0) {
    const others = generatedFolders(out).filter((name) => !wanted.has(name));
    for (const each of compiled) {
      const { name } = each.plan;
      const folder = join(out, name);
      const compare = (): Change[] =>
        compareFolder(folder, wanted.get(name)!).filter((change) => !(check && isMissingPage(change)));
      // A whole codec that is up to date passes the check, so that mappings can be built one by one in any order.
      if (each.sameAs && !(check && compare().length === 0))
        wanted.set(name, withSharedCodec(each, wanted, isPartial ? out : undefined, report));
      const own = compare();
      changes.push(...own, ...(isPartial && !check ? detachUsers(out, name, own, others) : []));
      built.push({ plan: each.plan, folder, changed: own.filter((change) => !isManifest(change)).length });
    }
    if (!isPartial) changes.push(...others.flatMap((name) => compareFolder(join(out, name), new Map())));
  }
  const telling = changes.every(isManifest) ? changes : changes.filter((change) => !isManifest(change));
  for (const { path, state } of telling) {
    const place = new Source(path, '').at();
    if (state === 'foreign') report.add('foreign-file', place, {});
    else if (check) report.add('out-of-date', place, { state });
  }
  const ok = report.errorCount === 0;
  if (ok && !check) await withoutInterruption(() => applyChanges(changes, out));
  return { ok, diagnostics: report.diagnostics, built: ok ? built : [], inputs: [...files.paths] };
}
