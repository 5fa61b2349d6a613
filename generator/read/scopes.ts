import protobuf from 'protobufjs';

/** Not `Namespace.get`, which for a message also finds its fields. */
function childOf(
  scope: protobuf.ReflectionObject | undefined,
  name: string,
): protobuf.ReflectionObject | undefined {
  const nested = scope instanceof protobuf.Namespace ? scope.nested : undefined;
  return nested && Object.hasOwn(nested, name) ? nested[name] : undefined;
}

/**
 * The full name of the type that protoc would take `name` for: the innermost scope first, and then outwards.
 * protobufjs also looks inside unrelated messages and at the root first, and so can pick a namesake.
 */
export function qualify(name: string, from: protobuf.ReflectionObject | null): string {
  if (name.startsWith('.') || Object.hasOwn(protobuf.types.basic, name)) return name;
  for (let scope = from; scope; scope = scope.parent) {
    const found = name.split('.').reduce<protobuf.ReflectionObject | undefined>(childOf, scope);
    if (found instanceof protobuf.Type || found instanceof protobuf.Enum) return found.fullName;
  }
  return name;
}
