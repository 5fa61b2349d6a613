import { isAbsolute, join } from 'node:path';
import type { FileDescriptorProto } from '@bufbuild/protobuf/wkt';
import { describeError } from '../../../runtime/errors.js';
import type { Report } from '../../diagnostics/report.js';
import { Source, type Place } from '../../diagnostics/source.js';
import type { Files } from '../files.js';
import { suppliedName } from '../well-known.js';
import type { PrintedLine } from './layout.js';
import { library } from './library.js';
import { printerFor } from './print.js';

/** A descriptor, printed as .proto text. */
export class PrintedSource extends Source {
  private readonly lines: PrintedLine[];

  constructor(path: string, lines: PrintedLine[]) {
    const text = lines.map((line) => line.text).join('\n');
    super(path, `${text.trimEnd()}\n`);
    this.lines = lines;
  }

  /** The line of the author's file for a printed one, if the descriptor has source info. */
  originOf(line: number): number | undefined {
    return this.lines.slice(0, line).findLast(({ origin }) => origin)?.origin;
  }
}

/** Prints descriptors as if they were files in `folder`. Those that we supply ourselves are left out. */
export function printSources(descriptors: FileDescriptorProto[], folder: string): Map<string, PrintedSource> {
  // The names become paths in the generated folder.
  const stray = descriptors.find(
    ({ name }) => !name || isAbsolute(name) || name.split(/[\\/]/).includes('..'),
  );
  if (stray) throw new Error(`"${stray.name}" is not a path that can be imported`);
  const print = printerFor(descriptors);
  const own = descriptors.filter(({ name }) => suppliedName(name) !== name);
  return new Map(own.map((file) => [file.name, new PrintedSource(join(folder, file.name), print(file))]));
}

/** Gives `files` the text of each file in the descriptor set at `path`, and returns their names. */
export function provideSet(path: string, files: Files, report: Report, namedAt?: Place): string[] {
  const bytes = files.readAs((content) => content, path, namedAt);
  if (!bytes) return [];
  const { fromBinary, FileDescriptorSetSchema } = library();
  try {
    const sources = printSources(fromBinary(FileDescriptorSetSchema, bytes).file, path);
    for (const source of sources.values()) files.provide(source);
    return [...sources.keys()];
  } catch (error) {
    const help =
      'write one with `protoc --include_imports --include_source_info -o FILE`, or `buf build -o FILE.binpb`';
    report.unreadable(path, `is not a descriptor set (${describeError(error)})`, help, namedAt);
    return [];
  }
}
