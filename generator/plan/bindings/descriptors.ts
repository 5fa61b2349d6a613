// Builds the FileDescriptorProtos that gRPC reflection serves. protobufjs would make one per package, without imports,
// which grpcurl cannot link. These follow the real files, and keep only the options that affect the wire.

import { createRequire } from 'node:module';
import protobuf from 'protobufjs';
import type { NamedFile, Protos } from '../../read/protos.js';
import { enumOf, messageOf } from '../protobuf/fields.js';

type Descriptor = Record<string, unknown>;

const WIRE_FEATURES =
  /^(field_presence|enum_type|repeated_field_encoding|utf8_validation|message_encoding|json_format)$/;

/** The features that a declaration of an edition sets itself. */
function describeFeatures(options: object[] | null | undefined): Descriptor | undefined {
  const entries = (options ?? [])
    .flatMap((option) => Object.entries((option as { features?: object }).features ?? {}))
    .filter(([name]) => WIRE_FEATURES.test(name))
    .map(([name, value]) => [protobuf.util.camelCase(name), value]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function describeOptions(
  written: object[] | null | undefined,
  more: Descriptor = {},
): Descriptor | undefined {
  const options = { ...more, features: describeFeatures(written) };
  return Object.values(options).some((value) => value !== undefined) ? options : undefined;
}

function describeEnum({ name, values, options, parsedOptions }: protobuf.Enum): Descriptor {
  return {
    name,
    value: Object.entries(values).map(([valueName, number]) => ({ name: valueName, number })),
    options: describeOptions(parsedOptions, { allowAlias: options?.allow_alias }),
  };
}

function typeDescriptor(field: protobuf.Field): Descriptor {
  const type = messageOf(field) ? 'MESSAGE' : enumOf(field) ? 'ENUM' : field.type.toUpperCase();
  return { type: `TYPE_${type}`, typeName: field.resolvedType?.fullName };
}

function describeDefault({ type, options }: protobuf.Field): string | undefined {
  const value: unknown = options?.default;
  if (typeof value === 'number')
    return Object.is(value, -0) ? '-0' : String(value).replace('Infinity', 'inf').toLowerCase();
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return type === 'bytes'
    ? (value as string | undefined)?.replace(/[^ -~]|["'\\]/g, octal)
    : value?.toString();
}

function entryName(field: protobuf.Field): string {
  return `${protobuf.util.jsonName(`_${field.name}`)}Entry`;
}

function describeEntry(field: protobuf.MapField & protobuf.Field): Descriptor {
  const types = { key: { type: `TYPE_${field.keyType.toUpperCase()}` }, value: typeDescriptor(field) };
  const options = describeOptions(field.parsedOptions);
  return {
    name: entryName(field),
    field: Object.entries(types).map(([name, type], index) => ({
      name,
      number: index + 1,
      jsonName: name,
      label: 'LABEL_OPTIONAL',
      ...type,
      options,
    })),
    options: { mapEntry: true },
  };
}

function fieldDescriptor(field: protobuf.Field, edition: string): Descriptor {
  // An edition says with features what proto2 says with `required` and `group`.
  const isProto2 = edition === 'proto2';
  const isRequired = isProto2 && field.required;
  return {
    name: field.name,
    number: field.id,
    jsonName: field.jsonName,
    label: `LABEL_${field.repeated || field.map ? 'REPEATED' : isRequired ? 'REQUIRED' : 'OPTIONAL'}`,
    ...typeDescriptor(field),
    ...(field.map && { type: 'TYPE_MESSAGE', typeName: `${field.parent!.fullName}.${entryName(field)}` }),
    ...(isProto2 && field.delimited && { type: 'TYPE_GROUP' }),
    extendee: field.extend,
    defaultValue: describeDefault(field),
    oneofIndex: field.partOf ? field.message!.oneofsArray.indexOf(field.partOf) : undefined,
    proto3Optional: field.options?.proto3_optional,
    options: describeOptions(field.parsedOptions, { packed: field.options?.packed }),
  };
}

function describeMessage(message: protobuf.Type, edition: string): Descriptor {
  const maps = message.fieldsArray.filter(({ map }) => map) as (protobuf.MapField & protobuf.Field)[];
  const { messages, ...nested } = describeNested(message.nestedArray, edition);
  return {
    name: message.name,
    field: message.fieldsArray
      .filter(({ declaringField }) => !declaringField)
      .map((field) => fieldDescriptor(field, edition)),
    oneofDecl: message.oneofsArray.map(({ name }) => ({ name })),
    nestedType: [...messages, ...maps.map(describeEntry)],
    ...nested,
    extensionRange: message.extensions?.map(([start, last]) => ({ start, end: last! + 1 })),
    options: describeOptions(message.parsedOptions),
  };
}

function describeNested(
  objects: protobuf.ReflectionObject[],
  edition: string,
): Record<'messages' | 'enumType' | 'extension', Descriptor[]> {
  return {
    messages: objects
      .filter((object) => object instanceof protobuf.Type)
      .map((message) => describeMessage(message, edition)),
    enumType: objects.filter((object) => object instanceof protobuf.Enum).map(describeEnum),
    extension: objects
      .filter((object) => object instanceof protobuf.Field)
      .map((field) => fieldDescriptor(field, edition)),
  };
}

function describeService(service: protobuf.Service): Descriptor {
  const method = service.methodsArray.map((rpc) => ({
    name: rpc.name,
    inputType: rpc.resolvedRequestType!.fullName,
    outputType: rpc.resolvedResponseType!.fullName,
    clientStreaming: rpc.requestStream,
    serverStreaming: rpc.responseStream,
  }));
  return { name: service.name, method };
}

function describeFile(file: NamedFile, described: Set<string>): Descriptor {
  const { name, edition, declared } = file;
  const extensions = file.extensions
    .map(({ field }) => field)
    .filter(({ parent }) => parent && !(parent instanceof protobuf.Type));
  const { messages, ...nested } = describeNested([...declared, ...extensions], edition);
  const dependency = file.imports.filter((each) => described.has(each) && !file.optionImports.includes(each));
  return {
    name,
    package: file.package || undefined,
    dependency,
    publicDependency: dependency.flatMap((each, index) => (file.publicImports.includes(each) ? index : [])),
    messageType: messages,
    ...nested,
    service: declared.filter((object) => object instanceof protobuf.Service).map(describeService),
    options: describeOptions(file.options),
    ...(edition.startsWith('proto')
      ? { syntax: edition }
      : { syntax: 'editions', edition: `EDITION_${edition}` }),
  };
}

/** Each file of the mapping, and each well-known file that they import, as base64. */
export function describeFiles(protos: Protos): string[] {
  const schema = createRequire(import.meta.url)('protobufjs/google/protobuf/descriptor.json');
  const FileDescriptor = protobuf.Root.fromJSON(schema).lookupType('google.protobuf.FileDescriptorProto');
  const files = [...protos.wellKnown, ...protos.files];
  const described = new Set(files.map(({ name }) => name));
  return files.map((file) => {
    const message = FileDescriptor.fromObject(describeFile(file, described));
    return Buffer.from(FileDescriptor.encode(message).finish()).toString('base64');
  });
}
