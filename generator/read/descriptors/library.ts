import { createRequire } from 'node:module';
import type * as Core from '@bufbuild/protobuf';
import type * as Text from '@bufbuild/protobuf/txtpb';
import type * as WellKnown from '@bufbuild/protobuf/wkt';

type Library = typeof Core & typeof Text & typeof WellKnown;

let loaded: Library | undefined;

/** protobuf-es, loaded at first use, so that a build from .proto text does not wait for it. */
export function library(): Library {
  const load = (entry: string): object => createRequire(import.meta.url)(`@bufbuild/protobuf${entry}`);
  return (loaded ??= { ...load(''), ...load('/txtpb'), ...load('/wkt') } as Library);
}

/** The schema of one of descriptor.proto's messages. */
export function schemaOf({ $typeName }: Core.Message): Core.DescMessage {
  const schemas = library() as unknown as Record<string, Core.DescMessage>;
  return schemas[`${$typeName.replace('google.protobuf.', '').replace('.', '_')}Schema`]!;
}
