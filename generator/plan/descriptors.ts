import protobuf from 'protobufjs';
import { pascalCase } from '../../runtime/catalogue/resolve.js';
import { fullName, type Protos } from '../read/protos.js';
import { DESCRIPTOR_FILE, wellKnownFile } from '../read/well-known.js';
import { enumOf, messageOf } from './wire.js';

// FileDescriptorProtos for gRPC reflection. protobufjs makes one per package, without imports, which
// grpcurl cannot link; these follow the real files.

type Descriptor = Record<string, unknown>;

function describeEnum(enumeration: protobuf.Enum): Descriptor {
  const value = Object.entries(enumeration.values).map(([name, number]) => ({ name, number }));
  return {
    name: enumeration.name,
    value,
    options: enumeration.options?.allow_alias ? { allowAlias: true } : undefined,
  };
}

function describeType(field: protobuf.Field): Descriptor {
  const type = messageOf(field) ? 'MESSAGE' : enumOf(field) ? 'ENUM' : field.type.toUpperCase();
  return { type: `TYPE_${type}`, typeName: field.resolvedType?.fullName };
}

function entryName(field: protobuf.Field): string {
  return `${pascalCase(field.name)}Entry`;
}

function describeEntry(field: protobuf.MapField & protobuf.Field): Descriptor {
  const key = {
    name: 'key',
    number: 1,
    label: 'LABEL_OPTIONAL',
    type: `TYPE_${field.keyType.toUpperCase()}`,
  };
  const value = { name: 'value', number: 2, label: 'LABEL_OPTIONAL', ...describeType(field) };
  return { name: entryName(field), field: [key, value], options: { mapEntry: true } };
}

function describeMessage(message: protobuf.Type): Descriptor {
  const isSynthetic = (oneof: protobuf.OneOf): boolean =>
    Boolean(oneof.fieldsArray[0]?.options?.proto3_optional);
  const oneofs = message.oneofsArray.toSorted((a, b) => Number(isSynthetic(a)) - Number(isSynthetic(b)));
  const maps = message.fieldsArray.filter(({ map }) => map) as (protobuf.MapField & protobuf.Field)[];
  const nested = describeNested(message.nestedArray);
  return {
    name: message.name,
    field: message.fieldsArray
      .filter(({ declaringField }) => !declaringField)
      .map((field) => ({
        name: field.name,
        number: field.id,
        jsonName: field.jsonName,
        label: `LABEL_${field.repeated || field.map ? 'REPEATED' : field.required ? 'REQUIRED' : 'OPTIONAL'}`,
        ...(field.map
          ? { type: 'TYPE_MESSAGE', typeName: `${message.fullName}.${entryName(field)}` }
          : describeType(field)),
        oneofIndex: field.partOf ? oneofs.indexOf(field.partOf) : undefined,
        proto3Optional: field.options?.proto3_optional,
      })),
    oneofDecl: oneofs.map(({ name }) => ({ name })),
    nestedType: [...nested.messages, ...maps.map(describeEntry)],
    enumType: nested.enums,
  };
}

function describeNested(objects: protobuf.ReflectionObject[]): {
  messages: Descriptor[];
  enums: Descriptor[];
} {
  return {
    messages: objects.filter((object) => object instanceof protobuf.Type).map(describeMessage),
    enums: objects.filter((object) => object instanceof protobuf.Enum).map(describeEnum),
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

function describeFile(
  name: string,
  objects: protobuf.ReflectionObject[],
  dependency: string[],
  syntax: string,
): Descriptor {
  const { messages, enums } = describeNested(objects);
  const service = objects.filter((object) => object instanceof protobuf.Service).map(describeService);
  const owner = objects[0]?.parent;
  return {
    name,
    package: (owner && fullName(owner)) || undefined,
    dependency,
    messageType: messages,
    enumType: enums,
    service,
    syntax,
  };
}

/** Each file of the mapping, and each well-known file that they import, as base64. */
export function describeFiles(protos: Protos): string[] {
  const schema = protobuf.Root.fromJSON(wellKnownFile(DESCRIPTOR_FILE)!);
  const FileDescriptor = schema.lookupType('google.protobuf.FileDescriptorProto');
  const builtIn = [...new Set(protos.files.flatMap(({ imports }) => imports))].filter((name) =>
    name === DESCRIPTOR_FILE ? protos.root.lookup('.google.protobuf.FileDescriptorSet') : wellKnownFile(name),
  );
  const described = new Set([...builtIn, ...protos.files.map(({ name }) => name)]);
  const topLevel = [...protos.messages, ...protos.enums, ...protos.services].filter(
    ({ parent }) => !(parent instanceof protobuf.Type),
  );
  const files = [
    ...builtIn.map((name) => {
      const names = Object.keys(
        protobuf.Root.fromJSON(wellKnownFile(name)!).define('google.protobuf').nested!,
      );
      return describeFile(
        name,
        names.map((each) => protos.root.lookup(`.google.protobuf.${each}`)!),
        [],
        name === DESCRIPTOR_FILE ? 'proto2' : 'proto3',
      );
    }),
    ...protos.files.map(({ name, index, imports }) => {
      const objects = topLevel.filter((object) => index.declarations.has(fullName(object)));
      // An edition is described as proto2, which has the same bytes and its default of explicit presence.
      const syntax = /^\s*syntax\s*=\s*["']proto3/m.test(index.source.text) ? 'proto3' : 'proto2';
      return describeFile(
        name,
        objects,
        imports.filter((each) => described.has(each)),
        syntax,
      );
    }),
  ];
  return files.map((file) =>
    Buffer.from(FileDescriptor.encode(FileDescriptor.fromObject(file)).finish()).toString('base64'),
  );
}
