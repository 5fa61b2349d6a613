import protobuf from 'protobufjs';
import { isEqual } from '../../runtime/json-value.js';
import type { Mapping } from '../../spec/mapping.js';
import type { Report } from '../diagnostics/report.js';
import type { Place } from '../diagnostics/source.js';
import { listOf } from './collections.js';
import type { Model } from './mapping.js';
import type { ProtoFile } from './protos.js';

// `encoding: { sameAs: PATH }` makes a mapping take the encoding of another, its target.

/** The keys that do not shape a codec. A mapping has these of its own, and takes all others from its target. */
const OWN_KEYS = /^(name|description|binding|metadata|lifecycle|x-.*)$/;

/** Reports all that a mapping says about its codec, as only the target may do that. */
function checkOwnKeys({ mapping, places, protos }: Model, target: Mapping, report: Report): void {
  const differs = (what: string, place: Place): void =>
    report.add('codec-differs', place, { what, target: target.name, revisions: listOf(target.mcp) });
  const isSameMcp = isEqual(listOf(mapping.mcp).toSorted(), listOf(target.mcp).toSorted());
  for (const key of Object.keys(mapping))
    if (key === 'mcp' ? !isSameMcp : key !== 'encoding' && !OWN_KEYS.test(key))
      differs(key, places.key(mapping, key));
  for (const declared of protos?.files[0]!.declared ?? []) differs(declared.name, protos!.place(declared));
}

/** False for a file that declares nothing but gRPC services, and that no other imports. */
export function isNeededWithoutGrpc(file: ProtoFile, _: number, files: ProtoFile[]): boolean {
  const hasTypes =
    file.extensions.length > 0 || file.declared.some((each) => !(each instanceof protobuf.Service));
  return hasTypes || files.some(({ imports }) => imports.includes(file.name));
}

/** The model of a mapping, completed with the encoding and the rules of its target. It takes over the target's protos. */
export function withEncodingOf(own: Model, target: Model, report: Report): Model {
  checkOwnKeys(own, target.mapping, report);
  const { protos, places } = target;
  const mapping = {};
  for (const source of [own, target])
    for (const [key, value] of Object.entries(source.mapping)) {
      if (OWN_KEYS.test(key) !== (source === own)) continue;
      Object.assign(mapping, { [key]: value });
      places.set(mapping, key, source.places.entry(source.mapping, key));
    }
  places.adopt(own.places);
  return { path: own.path, mapping: mapping as Mapping, places, protos };
}
