// What a .proto means on the wire, as sorted lines, from a descriptor and from our reader, so that the two can be compared.
import { create, createFileRegistry, fromBinary, ScalarType } from '@bufbuild/protobuf';
import { nestedTypes } from '@bufbuild/protobuf/reflect';
import {
  FeatureSet_FieldPresence,
  FileDescriptorProtoSchema,
  FileDescriptorSetSchema,
} from '@bufbuild/protobuf/wkt';
import protobuf from 'protobufjs';

const line = (name, facts) => `${name} ${JSON.stringify(facts)}`;

/** Custom options are not part of the wire, and the reader leaves their declarations out. */
const isOption = (extendee) => /^google\.protobuf\.(\w+Options|FeatureSet)$/.test(extendee);

function spellDefault(value, type) {
  if (value === undefined) return undefined;
  return String(type === 'float' ? Math.fround(value) : value);
}

/** protobuf-es loses the quotes in a default of bytes, so those are unescaped here. */
function describedDefault(field) {
  const { defaultValue } = field.proto;
  if (field.getDefaultValue?.() === undefined) return undefined;
  if (field.scalar !== ScalarType.BYTES) return field.enum ? defaultValue : field.getDefaultValue();
  return defaultValue.replace(/\\(\d{3}|.)/g, (_, code) =>
    code.length > 1 ? String.fromCharCode(parseInt(code, 8)) : ({ n: '\n', r: '\r', t: '\t' }[code] ?? code),
  );
}

function describedField(field, owner) {
  const type = (field.message ?? field.enum)?.typeName ?? ScalarType[field.scalar].toLowerCase();
  const isSingular = field.fieldKind !== 'list' && field.fieldKind !== 'map';
  return line(`${owner} ${field.kind === 'extension' ? `.${field.typeName}` : field.name}`, {
    number: field.number,
    type,
    key: field.mapKey && ScalarType[field.mapKey].toLowerCase(),
    repeated: field.fieldKind === 'list',
    required: field.presence === FeatureSet_FieldPresence.LEGACY_REQUIRED,
    presence: isSingular && field.presence !== FeatureSet_FieldPresence.IMPLICIT,
    packed: Boolean(field.packed),
    delimited: Boolean(field.delimitedEncoding),
    oneof: field.oneof?.name,
    json: field.proto.jsonName,
    default: spellDefault(describedDefault(field), type),
  });
}

/** `file` is a file of a protobuf-es registry. */
export function describedFacts(file) {
  const facts = [...nestedTypes(file)].flatMap((type) => {
    const { kind, typeName } = type;
    if (kind === 'message') return [typeName, ...type.fields.map((field) => describedField(field, typeName))];
    if (kind === 'enum') return type.values.map(({ name, number }) => line(`${typeName} ${name}`, number));
    if (kind === 'extension')
      return isOption(type.extendee.typeName) ? [] : describedField(type, type.extendee.typeName);
    return type.methods.map(({ name, input, output, proto }) =>
      line(`${typeName} ${name}`, [
        input.typeName,
        proto.clientStreaming,
        output.typeName,
        proto.serverStreaming,
      ]),
    );
  });
  return facts.sort();
}

const nameOf = (object) => object.fullName.slice(1);

function readField(field) {
  const isMessage = field.resolvedType instanceof protobuf.Type;
  const isProto3Optional = field.options?.proto3_optional;
  return line(`${nameOf(field.parent)} ${field.name}`, {
    number: field.id,
    type: field.resolvedType ? nameOf(field.resolvedType) : field.type,
    key: field.keyType,
    repeated: field.repeated,
    required: field.required,
    presence: Boolean(field.hasPresence) || (isMessage && !field.repeated && !field.map),
    packed: field.repeated && field.packed && !isMessage && !/^(string|bytes)$/.test(field.type),
    delimited: field.delimited,
    oneof: isProto3Optional ? undefined : field.partOf?.name,
    json: field.jsonName,
    default: spellDefault(field.options?.default, field.type),
  });
}

/** The facts of all that `protos` has read. */
export function readFacts({ messages, enums, services }) {
  const facts = [
    ...messages.flatMap((message) => [
      nameOf(message),
      ...message.fieldsArray
        .filter((field) => !(field.declaringField && isOption(nameOf(message))))
        .map(readField),
    ]),
    ...enums.flatMap((each) =>
      Object.entries(each.values).map(([name, id]) => line(`${nameOf(each)} ${name}`, id)),
    ),
    ...services.flatMap((service) =>
      service.methodsArray.map((rpc) =>
        line(`${nameOf(service)} ${rpc.name}`, [
          nameOf(rpc.resolvedRequestType),
          Boolean(rpc.requestStream),
          nameOf(rpc.resolvedResponseType),
          Boolean(rpc.responseStream),
        ]),
      ),
    ),
  ];
  return facts.sort();
}

/** One of the files that gRPC reflection serves, linked to its imports. `encoded` has them all, as base64. */
export function reflectedFile(encoded, name) {
  const files = encoded.map((text) => fromBinary(FileDescriptorProtoSchema, Buffer.from(text, 'base64')));
  const inOrder = new Set();
  const add = (wanted) => {
    const file = files.find((each) => each.name === wanted);
    if (!inOrder.has(file)) file.dependency.forEach(add);
    inOrder.add(file);
  };
  add(name);
  return createFileRegistry(create(FileDescriptorSetSchema, { file: [...inOrder] })).getFile(name);
}
