import { readFileSync } from 'node:fs';
import { basename, isAbsolute } from 'node:path';
import protobuf from 'protobufjs';
import { describeError } from '../../runtime/errors.js';
import { packagePath } from '../../runtime/package-path.js';
import type { Report } from '../diagnostics/report.js';
import type { Place, Source } from '../diagnostics/source.js';
import { checkAnnotations } from './annotations/check.js';
import { annotationKind, type AnnotationKind } from './annotations/kinds.js';
import type { Files } from './files.js';
import { ImportPath, type ProtoInput } from './import-path.js';
import { NameIndex } from './name-index.js';
import { ProtoIndex, type ProtoDeclaration } from './proto-index.js';
import { extendingFiles, relevantFiles, type Wanted } from './relevant.js';
import { findType, messagesUsedBy, qualify } from './scopes.js';
import { joinValues } from './syntax/options.js';
import { parseProto, type Extension, type ParsedFile } from './syntax/parser.js';
import { ProtoSyntaxError } from './syntax/tokens.js';
import { ANNOTATIONS_FILE, OPTION_FILES, STAND_INS, suppliedName, wellKnownPath } from './well-known.js';

export { ANNOTATIONS_FILE };

export interface NamedFile extends ParsedFile {
  /** The path under which it is imported. */
  name: string;
}

export interface ProtoFile extends NamedFile {
  index: ProtoIndex;
  /** Named by the mapping, and not only imported. */
  isRoot: boolean;
  /** Its `(omcp.mapping)`. */
  mapping?: unknown;
}

/** A name of a type, and the declaration that uses it. */
type TypeReference = [user: protobuf.Field | protobuf.Method, name: string];

export function fullName(object: protobuf.ReflectionObject): string {
  return object.fullName.slice(1);
}

function nestedIn(namespace: protobuf.NamespaceBase): protobuf.ReflectionObject[] {
  return namespace.nestedArray.flatMap((object) =>
    object instanceof protobuf.Namespace ? [object, ...nestedIn(object)] : [object],
  );
}

/** All that `(omcp.KIND)` says among parsed options, as a whole and key by key. */
export function annotation(options: object[] | null | undefined, kind: AnnotationKind): unknown {
  const entries = options?.flatMap((option) => Object.entries(option)) ?? [];
  return entries.reduce<unknown>(
    (joined, [name, value]) => (annotationKind(name) === kind ? joinValues(joined, value) : joined),
    undefined,
  );
}

/** The .proto files of one mapping, parsed and linked. */
export class Protos {
  readonly root = new protobuf.Root();
  files: ProtoFile[] = [];
  /** The files in use that come with protoc. */
  readonly wellKnown: NamedFile[] = [];
  /** The paths of the files, folders, workspaces and sets that were named. */
  readonly inputs: string[] = [];
  messages: protobuf.Type[] = [];
  enums: protobuf.Enum[] = [];
  services: protobuf.Service[] = [];
  names = this.indexNames();
  private readonly declarations = new Map<string, [ProtoIndex, ProtoDeclaration]>();
  private readonly byPath = new Map<string, ProtoFile | undefined>();
  private missing: [name: string, place: Place][] = [];
  private readonly reader: Files;
  private readonly importPath: ImportPath;
  private readonly report: Report;

  constructor(reader: Files, folders: string[], report: Report) {
    this.reader = reader;
    this.importPath = new ImportPath(reader, folders, report);
    this.report = report;
  }

  /** Loads the files that are named, and those of a folder, workspace or set that `wanted` leads to. */
  read(inputs: ProtoInput[], wanted: Wanted = {}): void {
    const opened = inputs.map((input) => ({ ...input, ...this.importPath.open(input) }));
    this.inputs.push(...opened.map(({ path }) => path));
    // A glob may take in a copy of a well-known file, which would declare its types a second time.
    const named = opened.filter(
      ({ path, members }) => !members && (opened.length === 1 || !suppliedName(path)),
    );
    for (const { path, namedAt } of named) this.loadRoot(path, namedAt);
    const members = opened.flatMap((input) => input.members ?? []);
    if (members.length === 0) return;
    const paths = new Set([...named.map(({ path }) => path), ...members]);
    const indexes = [...paths].map((path) => new ProtoIndex(this.reader.skim(path)));
    for (const { source } of relevantFiles(indexes, wanted)) this.loadRoot(source.path);
    const loaded = this.files.map(({ index }) => index);
    const used = messagesUsedBy(this.files.flatMap(({ isRoot, declared }) => (isRoot ? declared : [])));
    for (const { source } of extendingFiles(indexes, loaded, used)) this.load(source.path);
  }

  /** Loads descriptor.proto and its like, if they are imported. Otherwise that happens only for a field that needs them. */
  loadOptionFiles(): void {
    for (const name of this.files.flatMap(({ imports }) => imports))
      if (OPTION_FILES.test(name)) this.loadWellKnown(name);
  }

  /** Resolves every type name. False after a diagnostic. */
  link(): boolean {
    const before = this.report.errorCount;
    this.loadStandIns();
    this.collect();
    if (this.unresolved(true).length > 0) {
      this.loadOptionFiles();
      this.collect();
    }
    for (const file of [...this.wellKnown, ...this.files])
      for (const extension of file.extensions) this.extend(extension);
    const fields = this.messages.flatMap((message) => message.fieldsArray);
    const rpcs = this.services.flatMap((service) => service.methodsArray);
    checkAnnotations(this.files, this.missing.length > 0, this.report);
    for (const field of fields) field.type = qualify(field.type, (field.declaringField ?? field).parent);
    for (const rpc of rpcs) {
      rpc.requestType = qualify(rpc.requestType, rpc.parent);
      rpc.responseType = qualify(rpc.responseType, rpc.parent);
    }
    this.reportUnresolved(this.unresolved(false));
    if (this.report.errorCount > before) return false;
    try {
      this.root.resolveAll();
      return true;
    } catch (error) {
      this.report.add('proto-syntax', this.start, { reason: describeError(error) });
      return false;
    }
  }

  /** The first message whose full name is `name`, or ends in it. */
  message(name: string): protobuf.Type | undefined {
    return this.names.messages.find(name)[0];
  }

  /** The place for a diagnostic about the protos as a whole. */
  get start(): Place {
    return this.files[0]!.index.source.at();
  }

  /** Where a declaration is, or one of the `words` in its options. */
  place(object: protobuf.ReflectionObject | string, ...words: string[]): Place {
    const extension = object instanceof protobuf.Field && object.declaringField;
    const found = this.declarations.get(typeof object === 'string' ? object : fullName(extension || object));
    return found ? found[0].find(found[1], words) : this.start;
  }

  private collect(): void {
    const all = nestedIn(this.root);
    this.messages = all.filter((object) => object instanceof protobuf.Type);
    this.enums = all.filter((object) => object instanceof protobuf.Enum);
    this.services = all.filter((object) => object instanceof protobuf.Service);
    this.names = this.indexNames();
  }

  private indexNames(): { messages: NameIndex<protobuf.Type>; enums: NameIndex<protobuf.Enum> } {
    return { messages: new NameIndex(this.messages), enums: new NameIndex(this.enums) };
  }

  /** Unless `isStrict`, a name is also found in a scope where protoc would not look, as protobufjs finds it. */
  private unresolved(isStrict: boolean): TypeReference[] {
    const fields = this.messages.flatMap((message) => message.fieldsArray);
    const rpcs = this.services.flatMap((service) => service.methodsArray);
    const uses = [
      ...fields.flatMap((field): TypeReference[] =>
        Object.hasOwn(protobuf.types.basic, field.type) ? [] : [[field, field.type]],
      ),
      ...rpcs.flatMap((rpc) => [rpc.requestType, rpc.responseType].map((name): TypeReference => [rpc, name])),
    ];
    return uses.filter(([user, name]) => {
      const kinds = user instanceof protobuf.Method ? [protobuf.Type] : [protobuf.Type, protobuf.Enum];
      return !(isStrict ? findType(name, user.parent) : user.parent!.lookup(name, kinds));
    });
  }

  private reportUnresolved(unresolved: TypeReference[]): void {
    for (const [name, place] of this.missing)
      this.report.add('missing-import', place, { name, harmless: unresolved.length === 0 });
    const choices = [...this.messages, ...this.enums]
      .map(({ name }) => name)
      .concat(Object.keys(protobuf.types.basic));
    for (const [user, name] of this.missing.length > 0 ? [] : unresolved)
      this.report.add('unknown-name', this.place(user), { what: 'type', name, choices });
  }

  /** Gives a message its extension field. One that extends an option message that is not loaded is left out. */
  private extend({ field, scope }: Extension): void {
    const message = findType(field.extend!, scope);
    if (!(message instanceof protobuf.Type)) return;
    field.extend = message.fullName;
    field.type = qualify(field.type, scope);
    try {
      scope.add(field);
      // protobufjs would name the member after the extension's package too.
      Object.assign(field.extensionField!, { jsonName: field.jsonName });
    } catch (error) {
      const place = this.place(`${scope.fullName}.${field.name}`.slice(1));
      this.report.add('proto-syntax', place, { reason: describeError(error) });
    }
  }

  private loadRoot(path: string, namedAt?: Place): void {
    this.importPath.addWorkspaceAround(path);
    const file = this.load(path, namedAt);
    if (file) file.isRoot = true;
  }

  /** `name` is the path under which it was imported, and `chain` has the files that led to it. */
  private load(path: string, namedAt?: Place, name?: string, chain: string[] = []): ProtoFile | undefined {
    if (chain.includes(path)) {
      const names = [...chain.slice(chain.indexOf(path)), path].map((step) => basename(step));
      this.report.add('import-cycle', namedAt!, { chain: names });
    }
    if (!this.byPath.has(path)) {
      this.byPath.set(path, undefined);
      const source = this.reader.read(path, namedAt);
      if (source) this.parse(source, [...chain, path]);
    }
    const file = this.byPath.get(path);
    if (file && name) file.name = name;
    return file;
  }

  private parse(source: Source, chain: string[]): void {
    let parsed: ParsedFile;
    try {
      parsed = parseProto(source.text, this.root);
    } catch (error) {
      if (!(error instanceof ProtoSyntaxError)) throw error;
      const { offset, text } = error.token;
      const place = text ? source.at(offset, text.length) : source.at(source.text.trimEnd().length - 1);
      // If another file has the name, as a stray copy in a folder does, that file is shown too.
      const [, name, scope] =
        /^duplicate name '(\w+)' in (?:Root|Namespace \.(.+))/.exec(error.message) ?? [];
      const earlier = name ? this.declarations.get(scope ? `${scope}.${name}` : name) : undefined;
      return this.report.add('proto-syntax', place, { reason: error.message }, earlier?.[1].place);
    }
    const index = new ProtoIndex(source);
    for (const [name, declaration] of index.declarations) this.declarations.set(name, [index, declaration]);
    const name = this.importPath.nameOf(source.path, parsed.package);
    const file = { ...parsed, name, index, isRoot: false, mapping: annotation(parsed.options, 'mapping') };
    this.files.push(file);
    this.byPath.set(source.path, file);
    for (const each of parsed.imports)
      this.import(each, source.path, index.imports.get(each) ?? source.at(), chain);
  }

  private import(name: string, importer: string, place: Place, chain: string[]): void {
    if (name === ANNOTATIONS_FILE || OPTION_FILES.test(name) || this.loadWellKnown(name)) return;
    const path = this.importPath.find(name, importer);
    if (path) this.load(path, place, isAbsolute(name) || name.includes('..') ? undefined : name, chain);
    else this.missing.push([name, place]);
  }

  /** False if protoc has no such file. */
  private loadWellKnown(name: string): boolean {
    if (this.wellKnown.some((file) => file.name === name)) return true;
    const path = wellKnownPath(name);
    if (!path) return false;
    const file = { ...parseProto(readFileSync(path, 'utf8'), this.root), name };
    this.wellKnown.push(file);
    for (const each of file.imports) this.loadWellKnown(each);
    return true;
  }

  /**
   * Supplies a missing import such as google/rpc/status.proto. This runs last, as the author may declare the same types
   * in another file.
   */
  private loadStandIns(): void {
    const needed = this.missing.filter(
      ([name]) => STAND_INS.has(name) && !findType(STAND_INS.get(name)!, this.root),
    );
    this.missing = this.missing.filter((entry) => !needed.includes(entry));
    for (const [name] of needed) this.load(packagePath('templates/imports', name), undefined, name);
  }
}
