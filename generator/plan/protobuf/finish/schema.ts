// Copies the messages and enums that the plan uses into it, so that a frame can be read without the .proto.

import type protobuf from 'protobufjs';
import type { WireSchema } from '../../../../spec/wire/protobuf.js';
import { fullName } from '../../../read/protos.js';
import type { Planning } from '../context.js';
import { enumOf, messageOf } from '../fields.js';

export function describeSchema({ protos, nodes }: Planning): WireSchema {
  const planned = new Set(Object.values(nodes).map(({ message }) => message));
  const reached = new Set<protobuf.Type>(protos.messages.filter((message) => planned.has(fullName(message))));
  const schema: WireSchema = { messages: {}, enums: {} };
  for (const message of reached) {
    schema.messages[fullName(message)] = message.fieldsArray.map((field) => {
      const [inner, enumeration] = [messageOf(field), enumOf(field)];
      if (inner) reached.add(inner);
      if (enumeration) schema.enums[fullName(enumeration)] = { ...enumeration.values };
      const type = field.resolvedType ? `.${fullName(field.resolvedType)}` : field.type;
      return {
        number: field.id,
        name: field.name,
        type,
        label: field.map ? 'map' : field.repeated ? 'repeated' : undefined,
      };
    });
  }
  return schema;
}
