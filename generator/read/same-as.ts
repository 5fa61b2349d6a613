import protobuf from 'protobufjs';
import { difference } from '../../runtime/json-value.js';
import type { Mapping } from '../../spec/mapping.js';
import type { Report } from '../diagnostics/report.js';
import type { Place } from '../diagnostics/source.js';
import { listOf, type Model } from './mapping.js';
import type { ProtoFile } from './protos.js';

// `encoding: { sameAs: PATH }` makes a mapping take the encoding of another, its target.

/** The keys that do not shape a codec. A mapping has these of its own, and takes all others from its target. */
const OWN_KEYS = /^(name|description|binding|metadata|lifecycle|x-.*)$/;

/** The path of the target as it was written, and where. */
export function sameAsOf({
  mapping: { encoding },
  places,
}: Model): { path: string; place: Place } | undefined {
  if (typeof encoding !== 'object' || !('sameAs' in encoding)) return undefined;
  return { path: encoding.sameAs, place: places.value(encoding, 'sameAs') };
}

/** Reports all that a mapping says about its codec, as only the target may do that. */
function checkOwnKeys({ mapping, places, protos }: Model, target: Model, report: Report): void {
  const { name, mcp } = target.mapping;
  const sorted = (revisions: Mapping['mcp']): string[] => listOf(revisions).toSorted();
  const differs = (place: Place, what: string, help: string): void =>
    report.add('invalid-same-as', place, {
      problem: `${what} would make the codec differ from that of \`${name}\``,
      help,
    });
  if (difference(sorted(mapping.mcp), sorted(mcp)))
    differs(places.value(mapping, 'mcp'), '`mcp`', `list the same revisions: ${listOf(mcp).join(', ')}`);
  for (const key of Object.keys(mapping).filter(
    (each) => !OWN_KEYS.test(each) && !/^(mcp|encoding)$/.test(each),
  ))
    differs(
      places.key(mapping, key),
      `\`${key}\``,
      `remove it, or move it to \`${name}\`, where it holds for both`,
    );
  for (const declared of protos?.files[0]!.declared ?? [])
    differs(protos!.place(declared), `\`${declared.name}\``, `move it to the protos of \`${name}\``);
}

/** A file with nothing but gRPC services, which no other file imports. */
function isOnlyForGrpc({ name, declared, extensions }: ProtoFile, files: ProtoFile[]): boolean {
  const isImported = files.some(({ imports }) => imports.includes(name));
  return !isImported && extensions.length === 0 && declared.every((each) => each instanceof protobuf.Service);
}

/**
 * The model of a mapping, completed with the encoding and rules of its target, whose protos it takes over.
 * `envelope` names the target's frames. It is absent for JSON and CBOR, and for a gRPC binding, whose RPC names them.
 */
export function withEncodingOf(
  own: Model,
  target: Model,
  envelope: Mapping['envelope'],
  report: Report,
): Model {
  checkOwnKeys(own, target, report);
  const { protos, places } = target;
  const mapping: Partial<Mapping> = {};
  for (const source of [own, target])
    for (const [key, value] of Object.entries(source.mapping)) {
      if (OWN_KEYS.test(key) !== (source === own)) continue;
      Object.assign(mapping, { [key]: value });
      places.set(mapping, key, source.places.entry(source.mapping, key));
    }
  places.adopt(own.places);
  if (protos && envelope) protos.files = protos.files.filter((file) => !isOnlyForGrpc(file, protos.files));
  return { path: own.path, mapping: Object.assign(mapping, { envelope }) as Mapping, places, protos };
}
