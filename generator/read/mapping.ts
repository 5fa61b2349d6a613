// Reads a mapping from YAML, from annotations or from both, into one checked model.

import { resolve } from 'node:path';
import { isObject, type JsonObject } from '../../runtime/json-value.js';
import type { Bindings, Mapping } from '../../spec/mapping.js';
import type { Report } from '../diagnostics/report.js';
import { Source } from '../diagnostics/source.js';
import { readAnnotations } from './annotations/translate.js';
import { listOf } from './collections.js';
import { homesOf, isFolder, isProto, type Files } from './files.js';
import { renameFormerFields } from './former-names.js';
import type { ProtoInput } from './import-path.js';
import { merge } from './merge.js';
import { qualifyNames } from './names.js';
import { Places } from './places.js';
import { Protos } from './protos.js';
import type { Wanted } from './relevant.js';
import { validate } from './validate.js';
import { readYaml } from './yaml.js';

/** What the author wrote, with its source positions and its protos. */
export interface Model {
  path: string;
  mapping: Mapping;
  places: Places;
  protos?: Protos;
}

/** Stands in for the protos that a mapping names, as a plugin's request does. With none, the mapping is passed over. */
export type ProtoSupply = (names: string[], wanted: Wanted) => ProtoInput[];

function wantedBy({ binding, envelope, methods }: Partial<Mapping>): Wanted {
  const [settings] = typeof binding === 'object' ? Object.values(binding) : [];
  const { service, rpc } = (settings ?? {}) as { service?: string; rpc?: string };
  return {
    service,
    needsAnnotation: binding === undefined,
    envelopes: typeof envelope === 'object' ? Object.values(envelope) : listOf(envelope),
    rpcs: [rpc, ...Object.values(methods ?? {}).map((rule) => rule.rpc)].flatMap(listOf),
  };
}

/** Reads a `.yaml` or `.proto` mapping. Undefined if it has errors that leave nothing to plan. */
export function readMapping(
  path: string,
  include: string[],
  files: Files,
  report: Report,
  supply?: ProtoSupply,
): Model | undefined {
  const before = report.errorCount;
  const failed = (): boolean => report.errorCount > before;
  const isAnnotated = isProto(path);
  const source = isAnnotated ? new Source(path, '') : files.read(path);
  if (!source) return undefined;
  let places = new Places(source.at());

  const written = (
    isAnnotated ? { encoding: { protobuf: path } } : readYaml(source, places, report)
  ) as Partial<Mapping>;
  if (failed()) return undefined;
  if (supply && isObject(written)) written.encoding ??= { protobuf: '.' };
  const protoNames = (written as { encoding?: { protobuf?: string | string[] } } | null)?.encoding?.protobuf;
  validate(written, places, report, protoNames !== undefined);
  if (failed()) return undefined;
  if (protoNames === undefined) return { path, mapping: written as Mapping, places };

  const folders = homesOf(path).flatMap((home) =>
    ['.', ...listOf(written.include)].map((folder) => resolve(home, folder)),
  );
  // Only a warning, as -I may give the same imports on another machine. The plugin is handed its imports.
  for (const folder of supply ? [] : listOf(written.include))
    if (!homesOf(path).some((home) => isFolder(resolve(home, folder))))
      report.add('no-effect', places.value(written, 'include'), {
        what: `\`${folder}\``,
        help: 'there is no such folder: check the path, or remove it',
        isHarmless: true,
      });
  const protos = new Protos(files, [...folders, ...include.map((folder) => resolve(folder))], report);
  const inputs = listOf(protoNames).map((name, index) => {
    const place = Array.isArray(protoNames)
      ? places.key(protoNames, index)
      : places.value(written.encoding as object, 'protobuf');
    return { name, namedAt: isAnnotated ? undefined : place };
  });
  const wanted = wantedBy(written);
  const supplied = supply?.(listOf(protoNames), wanted);
  if (supplied?.length === 0) return undefined;
  protos.read(supplied ?? inputs, wanted);
  if (failed() || !protos.link()) return undefined;
  if (isAnnotated) {
    const { mapping, index } = protos.files[0]!;
    places = new Places(index.find(index.declarations.get('')!, ['omcp.mapping']));
    if (mapping === undefined) report.add('not-a-mapping', index.source.at(), {});
  }

  const annotated = readAnnotations(protos, places, report);
  validate(annotated, places, report, true);
  if (failed()) return undefined;
  // With `same_as`, the file holds only the mapping, and the protos are another's.
  if (isAnnotated && annotated.encoding) delete written.encoding;
  renameFormerFields(written, protos, places);
  // A misspelt name leaves the rest of the mapping whole, so planning goes on and finds what else is wrong.
  qualifyNames(written, protos, places, report);
  const mapping = merge(written as JsonObject, annotated, places, report);
  const beforeLastCheck = report.errorCount;
  validate(mapping, places, report, false);
  return report.errorCount > beforeLastCheck
    ? undefined
    : { path, mapping: mapping as unknown as Mapping, places, protos };
}

/** `binding: grpc` is short for `binding: { grpc: {} }`. */
export function bindingsOf({ binding }: Mapping): Bindings {
  return typeof binding === 'string' ? { [binding]: {} } : binding;
}
