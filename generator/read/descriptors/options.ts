import { readFileSync } from 'node:fs';
import type { DescFile, Message, Registry } from '@bufbuild/protobuf';
import type { DescriptorProto, FileDescriptorProto, FileOptions } from '@bufbuild/protobuf/wkt';
import { ANNOTATIONS_DESCRIPTOR, ANNOTATIONS_FILE, suppliedName } from '../well-known.js';
import { library, schemaOf } from './library.js';

/** An option as it is written after the word `option`. A message value takes several lines. */
export interface OptionText {
  /** A full name, with its leading dot, if it is an extension. */
  name: string;
  lines: string[];
}

function declaresExtensions(holder: FileDescriptorProto | DescriptorProto): boolean {
  const nested = 'messageType' in holder ? holder.messageType : holder.nestedType;
  return holder.extension.length > 0 || nested.some(declaresExtensions);
}

/** Links `file` and all that it imports, and keeps them in `linked`. Throws if an import is not among `known`. */
function link(
  file: FileDescriptorProto,
  known: Map<string, FileDescriptorProto>,
  linked: Map<string, DescFile>,
): DescFile {
  if (!linked.has(file.name)) {
    // Given only descriptors, protobuf-es can put a file before its import, where two files share one.
    for (const name of file.dependency) if (known.has(name)) link(known.get(name)!, known, linked);
    linked.set(
      file.name,
      library()
        .createFileRegistry(file, (name) => linked.get(name))
        .getFile(file.name)!,
    );
  }
  return linked.get(file.name)!;
}

/** Knows the options that `files` declare. A set may have been made without its imports, so ours are always known. */
export function optionRegistry(files: FileDescriptorProto[]): Registry {
  const { createRegistry, fromBinary, FileDescriptorProtoSchema } = library();
  const known = new Map(files.map((file) => [file.name, file]));
  const imports = files
    .flatMap(({ dependency }) => dependency)
    .filter((name) => suppliedName(name) === ANNOTATIONS_FILE);
  if (imports.length > 0 && !imports.some((name) => known.has(name)))
    known.set(ANNOTATIONS_FILE, fromBinary(FileDescriptorProtoSchema, readFileSync(ANNOTATIONS_DESCRIPTOR)));
  const wellKnown = (Object.values(library()) as DescFile[]).filter((value) => value?.kind === 'file');
  const linked = new Map(wellKnown.map((file) => [file.proto.name, file]));
  for (const file of [...known.values()].filter(declaresExtensions)) {
    try {
      link(file, known, linked);
    } catch {
      // The set lacks one of this file's imports. Its options do not bear on the wire, and are left out.
    }
  }
  return createRegistry(...linked.values());
}

/** The options that are set, but for any whose declaration is not known. */
export function optionTexts(options: Message | undefined, registry: Registry): OptionText[] {
  if (!options) return [];
  // In the text format, each field starts a line that is not indented, as `name: value` or `[extension]: value`.
  const entries = library().toText(schemaOf(options), options, { registry }).trimEnd();
  return (entries ? entries.split(/\n(?=[\w[])/) : []).map((entry) => {
    const [, extension, plain, value] = /^(?:\[(.*?)\]|(\w+)): (.*)$/s.exec(entry)!;
    return { name: plain ?? `.${extension}`, lines: value!.split('\n') };
  });
}

/**
 * A descriptor does not keep the features that switch off the checks of names and visibility that came with edition 2024.
 * They are switched off for every such file, so that its text compiles whatever the author had set.
 */
export function fileOptionsOf({ edition, options }: FileDescriptorProto): FileOptions | undefined {
  const { clone, create, Edition, FeatureSetSchema, FileOptionsSchema } = library();
  if (edition < Edition.EDITION_2024) return options;
  const lenient = options ? clone(FileOptionsSchema, options) : create(FileOptionsSchema);
  const features = (lenient.features ??= create(FeatureSetSchema));
  features.enforceNamingStyle ||= library().FeatureSet_EnforceNamingStyle.STYLE_LEGACY;
  features.defaultSymbolVisibility ||=
    library().FeatureSet_VisibilityFeature_DefaultSymbolVisibility.EXPORT_ALL;
  return lenient;
}
