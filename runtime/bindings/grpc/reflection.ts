import * as grpc from '@grpc/grpc-js';
import descriptor from 'protobufjs/ext/descriptor.js';

// Only the numbers and types have to be those of gRPC's reflection.proto, as this text is never served.
export const REFLECTION_PROTO = `syntax = "proto3";
message Request {
  message Extension { string type = 1; int32 number = 2; }
  string host = 1;
  oneof kind { string file = 3; string symbol = 4; Extension extension = 5; string extended = 6; string list = 7; }
}
message Response {
  message Files { repeated bytes files = 1; }
  message Numbers { string type = 1; repeated int32 numbers = 2; }
  message Service { string name = 1; }
  message Services { repeated Service services = 1; }
  message Failure { int32 code = 1; string message = 2; }
  string host = 1;
  Request request = 2;
  oneof kind { Files found = 4; Numbers extensions = 5; Services listed = 6; Failure failure = 7; }
}
service ServerReflection { rpc ServerReflectionInfo(stream Request) returns (stream Response); }`;

interface ReflectionRequest extends Record<'host' | 'file' | 'symbol' | 'extended', string> {
  kind?: 'file' | 'symbol' | 'extension' | 'extended' | 'list';
  extension: { type: string; number: number };
}

const CHILDREN = [
  'messageType',
  'nestedType',
  'field',
  'oneofDecl',
  'extension',
  'enumType',
  'value',
  'service',
  'method',
] as const;

/** A file's descriptor, or anything that is declared in one. */
interface DescriptorPart extends Partial<Record<(typeof CHILDREN)[number], DescriptorPart[]>> {
  name: string;
  number?: number;
  extendee?: string;
}

type DescribedFile = DescriptorPart & { package: string; dependency: string[]; bytes: Uint8Array };

type FoundSymbol = DescriptorPart & { kind: string; file: DescribedFile };

/** Everything that is declared inside `parent`, at any depth, by its full name. */
function declaredIn(parent: DescriptorPart, scope: string, file: DescribedFile): FoundSymbol[] {
  return CHILDREN.flatMap((kind) =>
    (parent[kind] ?? []).flatMap((child) => {
      const name = scope ? `${scope}.${child.name}` : child.name;
      return [{ ...child, name, kind, file }, ...declaredIn(child, name, file)];
    }),
  );
}

/** gRPC's standard reflection service, which tells tools such as grpcurl what is in these FileDescriptorProtos. */
export function reflectionService(descriptors: Uint8Array[]): grpc.UntypedServiceImplementation {
  const files = descriptors.map(
    (bytes) =>
      Object.assign(descriptor.FileDescriptorProto.decode(bytes), { bytes }) as unknown as DescribedFile,
  );
  const symbols = files.flatMap((file) => declaredIn(file, file.package, file));
  const fileNamed = (name: string): DescribedFile | undefined => files.find((file) => file.name === name);
  const extensionsOf = (type: string): FoundSymbol[] =>
    symbols.filter(({ extendee }) => extendee?.replace(/^\./, '') === type);
  const notFound = (what: string): object => ({
    failure: { code: grpc.status.NOT_FOUND, message: `${what} was not found` },
  });

  function withImports(file: DescribedFile | undefined, what: string): object {
    if (!file) return notFound(what);
    const needed = new Set([file]);
    for (const { dependency } of needed) for (const name of dependency) needed.add(fileNamed(name) ?? file);
    return { found: { files: Array.from(needed, ({ bytes }) => bytes) } };
  }

  function answer({ kind, file, symbol, extension, extended }: ReflectionRequest): object {
    switch (kind) {
      case 'list':
        return { listed: { services: symbols.filter((each) => each.kind === 'service') } };
      case 'file':
        return withImports(fileNamed(file), file);
      case 'symbol':
        return withImports(symbols.find(({ name }) => name === symbol)?.file, symbol);
      case 'extension': {
        const field = extensionsOf(extension.type).find(({ number }) => number === extension.number);
        return withImports(field?.file, `extension ${extension.number} of ${extension.type}`);
      }
      case 'extended': {
        const numbers = extensionsOf(extended).map(({ number }) => number);
        return numbers.length > 0
          ? { extensions: { type: extended, numbers } }
          : notFound(`an extension of ${extended}`);
      }
      default:
        return { failure: { code: grpc.status.UNIMPLEMENTED, message: 'the request is of no known kind' } };
    }
  }

  return {
    ServerReflectionInfo(call: grpc.ServerDuplexStream<ReflectionRequest, object>): void {
      // A client that asks and does not read is made to wait, so that its answers do not pile up here.
      call.on('data', (request: ReflectionRequest) => {
        if (!call.write({ host: request.host, request, ...answer(request) })) call.pause();
      });
      call.on('drain', () => call.resume()).on('end', () => call.end());
    },
  };
}
