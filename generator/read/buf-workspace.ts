import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isObject, type JsonObject } from '../../runtime/json-value.js';
import { Report } from '../diagnostics/report.js';
import type { Place } from '../diagnostics/source.js';
import { Files, foldersAbove, isFolder, isWithin } from './files.js';
import { Places } from './places.js';
import { readYaml } from './yaml.js';

const [WORKSPACE_FILE, MODULE_FILE] = ['buf.work.yaml', 'buf.yaml'];

/** A folder from which imports are written, and the parts of it that count. */
export interface ImportRoot {
  folder: string;
  /** If there are any, only what lies in these. */
  includes?: string[];
  excludes?: string[];
}

export function holds({ folder, includes = [], excludes = [] }: ImportRoot, path: string): boolean {
  const contains = (part: string): boolean => isWithin(part, path);
  return contains(folder) && (includes.length === 0 || includes.some(contains)) && !excludes.some(contains);
}

export function bufConfigIn(folder: string): string | undefined {
  return [WORKSPACE_FILE, MODULE_FILE].map((name) => join(folder, name)).find(existsSync);
}

/** The modules of a buf.yaml or buf.work.yaml. Mistakes in it are reported. */
export function readBufConfig(path: string, files: Files, report: Report, namedAt?: Place): ImportRoot[] {
  const source = files.read(path, namedAt);
  if (!source) return [];
  const places = new Places(source.at());
  const data = readYaml(source, places, report);
  if (data === undefined) return [];
  const config = isObject(data) ? data : {};
  const complain = (holder: object, key: string | number, problem: string, help: string): [] => {
    report.invalid(places.value(holder, key), problem, help);
    return [];
  };
  const pathsUnder = (holder: JsonObject, key: string): string[] => {
    const list = holder[key] ?? [];
    return Array.isArray(list) && list.every((each) => typeof each !== 'object')
      ? list.map((each) => resolve(dirname(path), String(each)))
      : complain(holder, key, `\`${key}\` is not a list of folders`, `write \`${key}: [FOLDER]\``);
  };
  const existing = (root: ImportRoot, holder: object, key: string | number): ImportRoot[] =>
    isFolder(root.folder)
      ? [root]
      : complain(holder, key, 'this folder does not exist', `write its path from ${basename(path)}`);

  if (!/^v(1|2|1beta1)$/.test(String(config.version))) {
    const help = 'a buf.yaml or buf.work.yaml starts with `version: v2` or `version: v1`';
    return complain(config, 'version', `${basename(path)} has no \`version\` that buf knows`, help);
  }
  if (basename(path) === WORKSPACE_FILE || config.directories) {
    return pathsUnder(config, 'directories').flatMap((folder, index) => {
      const own = join(folder, MODULE_FILE);
      return existsSync(own) && own !== path
        ? readBufConfig(own, files, report)
        : existing({ folder }, config.directories as object, index);
    });
  }
  if (config.version !== 'v2') {
    const build = isObject(config.build) ? config.build : {};
    const roots = pathsUnder(build, 'roots');
    const excludes = pathsUnder(build, 'excludes');
    return (roots.length > 0 ? roots : [dirname(path)]).map((folder) => ({ folder, excludes }));
  }
  const modules = config.modules ?? [{}];
  if (!Array.isArray(modules) || !modules.every(isObject))
    return complain(
      config,
      'modules',
      '`modules` is not a list of modules',
      'write `- path: FOLDER` for each',
    );
  return modules.flatMap((module) => {
    const folder = resolve(dirname(path), String(module.path ?? '.'));
    const root = {
      folder,
      includes: pathsUnder(module, 'includes'),
      excludes: pathsUnder(module, 'excludes'),
    };
    return existing(root, module, 'path');
  });
}

/** The modules of the workspace that `path` is part of, its own first. Empty if it is part of none. */
export function workspaceAround(path: string): ImportRoot[] {
  // The author did not name these files, so a mistake in one of them is for buf to report.
  const unheard = new Report();
  const configs = foldersAbove(path).flatMap((folder) => bufConfigIn(folder) ?? []);
  // A v1 module has a buf.yaml of its own, below the buf.work.yaml that joins it to the others.
  const joining = configs.filter((config) => basename(config) === WORKSPACE_FILE);
  for (const config of new Set([...joining, ...configs])) {
    const modules = readBufConfig(config, new Files(unheard), unheard);
    const own = modules.find((module) => holds(module, path) || module.folder === path);
    if (own) return [own, ...modules.filter((module) => module !== own)];
  }
  return [];
}
