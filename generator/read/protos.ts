import { basename, isAbsolute } from 'node:path';
import protobuf from 'protobufjs';
import { describeError } from '../../runtime/errors.js';
import type { Report } from '../diagnostics/report.js';
import type { Place, Source } from '../diagnostics/source.js';
import type { Files } from './files.js';
import { ImportPath, type ProtoInput } from './import-path.js';
import { ProtoIndex, type Declaration } from './proto-index.js';
import { relevantFiles, type Wanted } from './relevant.js';
import { qualify } from './scopes.js';
import { annotationFor, checkAnnotations } from './stray-annotations.js';
import { DESCRIPTOR_FILE, wellKnownFile } from './well-known.js';

export const ANNOTATIONS_FILE = 'omcp/mapping.proto';

/** These only declare options, which protobufjs reads without them. */
const OPTION_FILES = /^(omcp\/mapping|google\/protobuf\/(descriptor|\w+_features))\.proto$/;

/** A field whose type is a descriptor, for which that file is needed after all. */
const DESCRIPTOR_FIELD = /google\.protobuf\.\w*Descriptor\w*[\s>]+\w+\s*=/;

export interface ProtoFile {
  /** The path under which it is imported. */
  name: string;
  index: ProtoIndex;
  /** Named by the mapping, and not only imported. */
  isRoot: boolean;
  imports: string[];
  /** Its `(omcp.mapping)`. */
  mapping?: unknown;
}

export function fullName(object: protobuf.ReflectionObject): string {
  return object.fullName.slice(1);
}

function nestedIn(namespace: protobuf.NamespaceBase): protobuf.ReflectionObject[] {
  return namespace.nestedArray.flatMap((object) =>
    object instanceof protobuf.Namespace ? [object, ...nestedIn(object)] : [object],
  );
}

/** The `(omcp.NAME)` option among parsed options. */
export function annotation(options: object[] | null | undefined, name: string): unknown {
  const found = options?.flatMap((option) => Object.entries(option));
  return found?.find(([key]) => key === `(omcp.${name})` || key === `(.omcp.${name})`)?.[1];
}

/** The .proto files of one mapping, parsed and linked. */
export class Protos {
  readonly root = new protobuf.Root();
  readonly files: ProtoFile[] = [];
  /** The paths of the files, folders, workspaces and sets that were named. */
  readonly inputs: string[] = [];
  messages: protobuf.Type[] = [];
  enums: protobuf.Enum[] = [];
  services: protobuf.Service[] = [];
  private readonly declarations = new Map<string, [ProtoIndex, Declaration]>();
  private readonly byPath = new Map<string, ProtoFile | undefined>();
  private readonly missing: [name: string, place: Place][] = [];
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
    const named = opened.filter(({ members }) => !members);
    for (const { path, namedAt } of named) this.loadRoot(path, namedAt);
    const members = new Set(opened.flatMap((input) => input.members ?? []));
    if (members.size === 0) return;
    const paths = new Set([...named.map(({ path }) => path), ...members]);
    const indexes = [...paths].map((path) => new ProtoIndex(this.reader.skim(path)));
    for (const { source } of relevantFiles(indexes, wanted)) this.loadRoot(source.path);
  }

  /** Resolves every type name. False after a diagnostic. */
  link(): boolean {
    const all = nestedIn(this.root);
    this.messages = all.filter((object) => object instanceof protobuf.Type);
    this.enums = all.filter((object) => object instanceof protobuf.Enum);
    this.services = all.filter((object) => object instanceof protobuf.Service);
    const fields = this.messages.flatMap((message) => message.fieldsArray);
    const rpcs = this.services.flatMap((service) => service.methodsArray);
    for (const field of fields) {
      const { declaringField } = field;
      field.type = qualify(field.type, (declaringField ?? field).parent);
      // protobufjs would name an extension's member after its package too.
      if (declaringField) Object.assign(field, { jsonName: protobuf.util.jsonName(declaringField.name) });
    }
    const oneofs = this.messages.flatMap((message) => message.oneofsArray);
    for (const object of [...this.messages, ...this.enums, ...this.services, ...fields, ...oneofs, ...rpcs])
      checkAnnotations(
        object.parsedOptions,
        annotationFor(object),
        (name) => this.place(object, name),
        this.report,
      );
    for (const rpc of rpcs) {
      rpc.requestType = qualify(rpc.requestType, rpc.parent);
      rpc.responseType = qualify(rpc.responseType, rpc.parent);
    }
    const unresolved = [
      ...fields
        .filter(({ type }) => !Object.hasOwn(protobuf.types.basic, type))
        .map((f) => [f, f.type] as const),
      ...rpcs.flatMap((rpc) => [[rpc, rpc.requestType] as const, [rpc, rpc.responseType] as const]),
    ].filter(([user, name]) => {
      return !user.parent!.lookup(
        name,
        user instanceof protobuf.Method ? [protobuf.Type] : [protobuf.Type, protobuf.Enum],
      );
    });
    for (const [name, place] of this.missing) {
      this.report.add('missing-import', place, { name, harmless: unresolved.length === 0 });
    }
    const choices = [...this.messages, ...this.enums]
      .map(({ name }) => name)
      .concat(Object.keys(protobuf.types.basic));
    for (const [user, name] of this.missing.length > 0 ? [] : unresolved) {
      this.report.add('unknown-name', this.place(user), { what: 'type', name, choices });
    }
    if (unresolved.length > 0) return false;
    // What is still deferred extends the option messages, which are not loaded.
    for (const field of this.root.deferred.splice(0)) field.parent?.remove(field);
    try {
      this.root.resolveAll();
      return true;
    } catch (error) {
      this.report.add('proto-syntax', this.files[0]!.index.source.at(), { reason: describeError(error) });
      return false;
    }
  }

  /** Where a declaration is, or one of the `words` in its options. */
  place(object: protobuf.ReflectionObject | string, ...words: string[]): Place {
    const extension = object instanceof protobuf.Field && object.declaringField;
    const name = extension
      ? `${extension.parent!.fullName}.${extension.extend}.${extension.name}`.slice(1)
      : typeof object === 'string'
        ? object
        : fullName(object);
    const found = this.declarations.get(name);
    return found ? found[0].find(found[1], words) : this.files[0]!.index.source.at();
  }

  private loadRoot(path: string, namedAt?: Place): void {
    const file = this.load(path, undefined, namedAt, []);
    if (file) file.isRoot = true;
  }

  private load(
    path: string,
    name: string | undefined,
    namedAt: Place | undefined,
    chain: string[],
  ): ProtoFile | undefined {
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
    let parsed: protobuf.IParserResult;
    try {
      parsed = protobuf.parse(source.text, this.root, { keepCase: true, alternateCommentMode: true });
    } catch (error) {
      return this.reportSyntax(source, describeError(error));
    }
    const index = new ProtoIndex(source);
    for (const [name, declaration] of index.declarations) this.declarations.set(name, [index, declaration]);
    // protobufjs keeps file options on the package, where those of several files would mix.
    const namespace = parsed.package ? this.root.define(parsed.package) : this.root;
    const options = namespace.parsedOptions?.splice(0);
    checkAnnotations(
      options,
      'mapping',
      (name) => index.find(index.declarations.get('')!, [name]),
      this.report,
    );
    const mapping = annotation(options, 'mapping');
    const imports = [...(parsed.imports ?? []), ...(parsed.weakImports ?? [])];
    const file = {
      name: this.importPath.nameOf(source.path, parsed.package),
      index,
      isRoot: false,
      imports,
      mapping,
    };
    this.files.push(file);
    this.byPath.set(source.path, file);
    const isNeeded = (name: string): boolean =>
      !OPTION_FILES.test(name) || (name === DESCRIPTOR_FILE && DESCRIPTOR_FIELD.test(source.text));
    for (const name of imports.filter(isNeeded))
      this.import(name, source.path, index.imports.get(name) ?? source.at(), chain);
  }

  private reportSyntax(source: Source, message: string): void {
    const [, reason = message, line] = /^(.*?) \(line (\d+)\)$/s.exec(message) ?? [];
    const word = /'([^']+)'|duplicate id (\d+)|id (\d+) is reserved/.exec(reason)?.slice(1).find(Boolean);
    // An error without a line is about a name or number that is used twice, or reserved.
    const repeated = word && [
      ...source.text.matchAll(new RegExp(`\\b${word.replace(/\W/g, '.')}\\s*[{=;[]`, 'g')),
    ];
    const place = line
      ? source.atLine(Number(line))
      : source.at((repeated && repeated.at(-1)?.index) || 0, word?.length);
    const isAtEnd = reason.includes("'null'");
    const plain = isAtEnd
      ? 'the file ends in the middle of a declaration'
      : reason.replace(/^illegal/, 'unexpected');
    this.report.add('proto-syntax', place, { reason: plain });
  }

  private import(name: string, importer: string, place: Place, chain: string[]): void {
    const builtIn = wellKnownFile(name);
    if (builtIn) {
      if (!this.byPath.has(name)) this.root.addJSON(builtIn.nested!);
      this.byPath.set(name, undefined);
      return;
    }
    const path = this.importPath.find(name, importer);
    if (path) this.load(path, isAbsolute(name) || name.includes('..') ? undefined : name, place, chain);
    else this.missing.push([name, place]);
  }
}
