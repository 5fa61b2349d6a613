import protobuf from 'protobufjs';
import type { Mapping } from '../../spec/mapping.js';
import type { Places } from './places.js';
import type { Protos } from './protos.js';

/** The name that omcp-mapgen 0.2 had for a field, which it took from protobufjs. */
function formerName(field: protobuf.Field): string {
  if (field.parent!.fullName.startsWith('.google.protobuf.')) return protobuf.util.camelCase(field.name);
  const isGroup = field.delimited && field.resolvedType!.name.toLowerCase() === field.name;
  return isGroup ? protobuf.util.lcFirst(field.resolvedType!.name) : field.name;
}

/** Lets a mapping still say `myGroup` for the field `mygroup`, and `messageType` for descriptor.proto's `message_type`. */
export function renameFormerFields(
  { messages = {} }: Partial<Mapping>,
  protos: Protos,
  places: Places,
): void {
  for (const [name, rule] of Object.entries(messages)) {
    const message = protos.message(name);
    for (const { fields = {} } of [rule, ...Object.values(rule.cases ?? {})]) {
      for (const field of message?.fieldsArray ?? []) {
        const former = formerName(field);
        // With a rule under each name, the former is left to be reported as unknown.
        if (Object.hasOwn(fields, field.name)) continue;
        if (!Object.hasOwn(fields, former) || Object.hasOwn(message!.fields, former)) continue;
        fields[field.name] = fields[former]!;
        places.set(fields, field.name, places.entry(fields, former));
        delete fields[former];
      }
    }
  }
}
