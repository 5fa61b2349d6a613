import { join, posix, resolve } from 'node:path';
import type { CodeGeneratorRequest } from '@bufbuild/protobuf/wkt';
import { formatDiagnostics } from '../diagnostics/print.js';
import { Report, type Location } from '../diagnostics/report.js';
import { printSources, type PrintedSource } from '../read/descriptors/set.js';
import { Files, isProto } from '../read/files.js';
import type { ProtoSupply } from '../read/mapping.js';
import { ProtoIndex } from '../read/proto-index.js';
import { filesDeclaring } from '../read/relevant.js';
import { compileAll, filesOf } from './index.js';
import { withManifest } from './output.js';

export interface PluginResult {
  file: { name: string; content: string }[];
  error?: string;
  /** Warnings, for which a plugin's response has no place. */
  notes: string;
}

type Parameters = Record<'mapping' | 'out' | 'proto_root', string[]>;

/** The parameters by name, or what is wrong with one. */
function readParameters(text: string): Parameters | string {
  const parameters: Parameters = { mapping: [], out: [], proto_root: [] };
  for (const entry of text.split(',').filter((each) => each.trim())) {
    const [, name = '', value] = /^\s*(\w+)=(.+)$/s.exec(entry) ?? [];
    if (!Object.hasOwn(parameters, name))
      return `the parameter \`${entry}\` is none of mapping=FILE, out=DIR and proto_root=DIR`;
    parameters[name as keyof Parameters].push(value!);
  }
  return parameters;
}

/** By default buf calls a plugin once for each folder, and most of those calls are not about the mapping. */
function mayBeOneCallOfMany({ compilerVersion, fileToGenerate }: CodeGeneratorRequest): boolean {
  return !compilerVersion && new Set(fileToGenerate.map((name) => posix.dirname(name))).size === 1;
}

/** A mapping names a file by its path on disk, and a request by its import path. One ends in the other. */
function fileMeant(written: string, names: string[]): string | undefined {
  const path = `/${written.replaceAll('\\', '/')}`;
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  return (
    longestFirst.find((name) => path.endsWith(`/${name}`)) ?? names.find((name) => `/${name}`.endsWith(path))
  );
}

/** Diagnostics give the line of the author's file, and not that of the printed text. */
function describe(report: Report, sources: PrintedSource[]): string {
  const relocate = <T extends Location>(location: T): T => {
    const source = sources.find(({ displayPath }) => displayPath === location.file);
    return { ...location, line: source?.originOf(location.line) ?? location.line };
  };
  return formatDiagnostics(
    report.diagnostics.map((each) => ({
      ...relocate(each),
      related: each.related && relocate(each.related),
    })),
  );
}

/** Builds as `omcp-mapgen build` does, from the protos of a request. */
export async function generate(request: CodeGeneratorRequest): Promise<PluginResult> {
  const parameters = readParameters(request.parameter);
  if (typeof parameters === 'string') return { file: [], error: parameters, notes: '' };
  const folder = resolve(parameters.proto_root.at(-1) ?? '.');
  const sources = printSources(request.protoFile, folder);
  const report = new Report();
  const files = new Files(report);
  for (const source of sources.values()) files.provide(source);
  const asked = request.fileToGenerate.filter((name) => sources.has(name));
  const indexes = asked.map((name) => new ProtoIndex(sources.get(name)!));
  const isPartial = mayBeOneCallOfMany(request);
  let notes = '';

  const supply: ProtoSupply = (names, wanted) => {
    const meant = names.filter(isProto).flatMap((name) => fileMeant(name, [...sources.keys()]) ?? []);
    const isAsked = meant[0]
      ? asked.includes(meant[0])
      : (filesDeclaring(indexes, wanted)?.length ?? Number(!names.some(isProto))) > 0;
    if (isPartial && !isAsked) {
      const where = posix.dirname(request.fileToGenerate[0]!);
      notes += `protoc-gen-omcp: the mapping's protos are not in ${where}/; set \`strategy: all\` to have them looked for everywhere\n`;
      return [];
    }
    const isWhole = meant.length === names.length;
    return [
      { name: folder, provided: isWhole ? [] : asked },
      ...meant.map((name) => ({ name: join(folder, name) })),
    ];
  };
  const annotated = indexes.filter(({ hasMapping }) => hasMapping).map(({ source }) => source.path);
  const mappings = parameters.mapping.length > 0 ? parameters.mapping : annotated;
  if (mappings.length === 0 && !isPartial) {
    const error =
      'no proto has `option (omcp.mapping)`: add it to one, or name a YAML overlay with the parameter mapping=FILE';
    return { file: [], error, notes };
  }

  const compiled = compileAll(mappings, [], files, report, supply);
  const file: PluginResult['file'] = [];
  for (const each of report.errorCount > 0 ? [] : compiled) {
    const own = await filesOf(each, resolve(parameters.out.at(-1) ?? 'generated', each.plan.name), report);
    for (const [name, content] of own ? withManifest(own) : [])
      file.push({ name: `${each.plan.name}/${name}`, content });
  }
  const diagnostics = describe(report, [...sources.values()]);
  if (report.errorCount > 0) return { file: [], error: diagnostics.trimEnd(), notes };
  return { file, notes: notes + diagnostics };
}
