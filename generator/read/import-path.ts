import { basename, dirname, join, resolve, sep } from 'node:path';
import type { Report } from '../diagnostics/report.js';
import type { Place } from '../diagnostics/source.js';
import { bufConfigIn, holds, readBufConfig, workspaceAround, type ImportRoot } from './buf-workspace.js';
import { provideSet } from './descriptors/set.js';
import {
  foldersAbove,
  isDescriptorSet,
  isFolder,
  isProto,
  isWithin,
  portablePath,
  type Files,
} from './files.js';
import { suppliedName } from './well-known.js';

/** What an author names as protos: a file, a folder, a buf workspace or a descriptor set. */
export interface ProtoInput {
  name: string;
  namedAt?: Place;
  /** For a plugin's request: `name` is the folder under which `Files` has been given it, and these are its members. */
  provided?: string[];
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
  open({ name, namedAt, provided }: ProtoInput): Opened {
    const candidates = this.folders.map((folder) => resolve(folder, name));
    const path = candidates.find((candidate) => this.files.exists(candidate)) ?? candidates[0]!;
    const before = this.report.errorCount;
    const all = provided ? this.addSet(path, provided) : this.namesInside(path, namedAt);
    const members = all?.filter((member) => !suppliedName(member));
    if (!provided && members?.length === 0 && this.report.errorCount === before) {
      const help = 'name .proto files, a folder of them, a buf workspace or a descriptor set';
      this.report.unreadable(path, 'holds no .proto file', help, namedAt);
    }
    return { path, members };
  }

  /** The file that `importer` means by `name`. */
  find(name: string, importer: string): string | undefined {
    const inFolders = (folders: string[]): string[] => folders.map((folder) => resolve(folder, name));
    const inModules = (modules: ImportRoot[]): string[] =>
      modules.flatMap((module) => inFolders([module.folder]).filter((path) => holds(module, path)));
    const candidates = [
      ...inModules(this.modules.filter((module) => holds(module, importer))),
      ...inFolders([...this.namedFolders, ...this.folders]),
      ...inModules(this.modules),
      // The folders above the importer are tried too, as imports are usually written from one of them.
      ...inFolders(foldersAbove(importer)).filter((path) => !this.isExcluded(path)),
    ];
    return candidates.find((path) => this.files.exists(path));
  }

  /** If `path` is part of a buf workspace, adds its modules, and returns the one that holds `path`. */
  addWorkspaceAround(path: string): ImportRoot | undefined {
    const known = this.modules.find((module) => holds(module, path));
    if (known) return known;
    const workspace = workspaceAround(path);
    this.modules.push(...workspace);
    return workspace[0];
  }

  /** The import path of a file that nothing imports. */
  nameOf(path: string, packageName: string | undefined): string {
    const module = this.modules.find((each) => holds(each, path));
    if (module) return portablePath(module.folder, path);
    const byPackage = [...(packageName ? packageName.split('.') : []), basename(path)].join('/');
    if (path.endsWith(join(sep, byPackage))) return byPackage;
    const root = [...this.folders.slice(1), ...this.namedFolders].find((folder) => isWithin(folder, path));
    return root ? portablePath(root, path) : basename(path);
  }

  private isExcluded(path: string): boolean {
    const around = this.modules.filter(({ folder }) => isWithin(folder, path));
    return around.length > 0 && !around.some((module) => holds(module, path));
  }

  private namesInside(path: string, namedAt: Place | undefined): string[] | undefined {
    if (isDescriptorSet(path) && !isFolder(path)) {
      return this.addSet(path, provideSet(path, this.files, this.report, namedAt));
    }
    const config = /\.ya?ml$/i.test(path) ? path : isFolder(path) ? bufConfigIn(path) : undefined;
    if (config) {
      const modules = readBufConfig(config, this.files, this.report, namedAt);
      this.modules.push(...modules, ...workspaceAround(dirname(config)));
      return [...new Set(modules.flatMap((module) => this.protosIn(module)))];
    }
    const module = this.addWorkspaceAround(path);
    if (!isFolder(path)) return undefined;
    this.namedFolders.push(path);
    return this.protosIn({ ...module, folder: path });
  }

  /** The files of a set are printed as text, and are found as if the set were a folder. */
  private addSet(folder: string, names: string[]): string[] {
    this.modules.push({ folder });
    return names.map((name) => join(folder, name));
  }

  private protosIn(root: ImportRoot): string[] {
    return this.files.under(root.folder).filter((path) => isProto(path) && holds(root, path));
  }
}
