import { basename, dirname, join, resolve, sep } from 'node:path';
import type { Report } from '../diagnostics/report.js';
import { Source, type Place } from '../diagnostics/source.js';
import { bufConfigIn, holds, readBufConfig, workspaceAround, type ImportRoot } from './buf-workspace.js';
import { foldersAbove, isFolder, isProto, isWithin, portablePath, type Files } from './files.js';

/** What an author names as protos: a file, a folder, a buf workspace or a descriptor set. */
export interface ProtoInput {
  name: string;
  namedAt?: Place;
}

export interface Opened {
  path: string;
  /** The protos of a folder, workspace or set, of which only some are needed. Absent for a single file. */
  members?: string[];
}

/** Where protos are found, and under which names they are imported. */
export class ImportPath {
  /** Modules and descriptor sets, which settle the names of their files. */
  private readonly modules: ImportRoot[] = [];
  private readonly namedFolders: string[] = [];
  private readonly files: Files;
  private readonly folders: string[];
  private readonly report: Report;

  /** `folders` are the mapping's own, and then those of `include`. */
  constructor(files: Files, folders: string[], report: Report) {
    this.files = files;
    this.folders = folders;
    this.report = report;
  }

  /** Finds an input, and adds the folders from which its imports are written. */
  open({ name, namedAt }: ProtoInput): Opened {
    const candidates = this.folders.map((folder) => resolve(folder, name));
    const path = candidates.find((candidate) => this.files.exists(candidate)) ?? candidates[0]!;
    const before = this.report.errorCount;
    const members = this.membersOf(path, namedAt);
    if (members?.length === 0 && this.report.errorCount === before) {
      const source = new Source(path, '');
      this.report.add('unreadable-file', namedAt ?? source.at(), {
        reason: `${source.displayPath} holds no .proto file`,
        help: 'name .proto files, a folder of them, a buf workspace or a descriptor set',
      });
    }
    return { path, members };
  }

  /** The file that `importer` means by `name`. */
  find(name: string, importer: string): string | undefined {
    const inModules = this.modules.flatMap((module) => {
      const path = resolve(module.folder, name);
      return holds(module, path) ? [path] : [];
    });
    // The folders above the importer are tried too, as imports are usually written from one of them.
    const inFolders = (folders: string[]): string[] => folders.map((folder) => resolve(folder, name));
    const candidates = [...inFolders([...this.folders, ...this.namedFolders]), ...inModules];
    const guesses = inFolders(foldersAbove(importer)).filter((path) => !this.isExcluded(path));
    return [...candidates, ...guesses].find((path) => this.files.exists(path));
  }

  /** The import path of a file that nothing imports. */
  nameOf(path: string, packageName: string | undefined): string {
    const module = this.modules.find((each) => holds(each, path));
    if (module) return portablePath(module.folder, path);
    const byPackage = `${packageName?.replaceAll('.', '/')}/${basename(path)}`;
    if (path.endsWith(join(sep, byPackage))) return byPackage;
    const root = [...this.folders.slice(1), ...this.namedFolders].find((folder) => isWithin(folder, path));
    return root ? portablePath(root, path) : basename(path);
  }

  private isExcluded(path: string): boolean {
    const around = this.modules.filter(({ folder }) => isWithin(folder, path));
    return around.length > 0 && !around.some((module) => holds(module, path));
  }

  private membersOf(path: string, namedAt: Place | undefined): string[] | undefined {
    const config = /\.ya?ml$/i.test(path) ? path : isFolder(path) ? bufConfigIn(path) : undefined;
    if (config) {
      const modules = readBufConfig(config, this.files, this.report, namedAt);
      this.modules.push(...modules, ...workspaceAround(dirname(config)));
      return [...new Set(modules.flatMap((module) => this.protosIn(module)))];
    }
    const workspace = workspaceAround(path);
    this.modules.push(...workspace);
    if (!isFolder(path)) return undefined;
    this.namedFolders.push(path);
    return this.protosIn({ ...workspace[0], folder: path });
  }

  private protosIn(root: ImportRoot): string[] {
    return this.files.under(root.folder).filter((path) => isProto(path) && holds(root, path));
  }
}
