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
 * The type that protoc would take `name` for: in the innermost scope first, and then outwards.
 * protobufjs also looks inside unrelated messages and at the root first, and so can pick a namesake.
 */
export function findType(
  name: string,
  from: protobuf.ReflectionObject | null,
): protobuf.Type | protobuf.Enum | undefined {
  const parts = name.replace(/^\./, '').split('.');
  for (let scope = from; scope; scope = scope.parent) {
    if (name.startsWith('.') && scope.parent) continue;
    const found = parts.reduce<protobuf.ReflectionObject | undefined>(childOf, scope);
    if (found instanceof protobuf.Type || found instanceof protobuf.Enum) return found;
  }
  return undefined;
}

/** The full name of a type. A scalar, or a name that is not found, stays as it is. */
export function qualify(name: string, from: protobuf.ReflectionObject | null): string {
  return Object.hasOwn(protobuf.types.basic, name) ? name : (findType(name, from)?.fullName ?? name);
}

/** The full names of the messages that `declared` has or leads to through fields and RPCs. It works before linking. */
export function messagesUsedBy(declared: protobuf.ReflectionObject[]): Set<string> {
  const reached = new Set<protobuf.ReflectionObject | undefined>(declared);
  const names = new Set<string>();
  for (const object of reached) {
    if (object instanceof protobuf.Service) {
      for (const { requestType, responseType } of object.methodsArray)
        reached.add(findType(requestType, object)).add(findType(responseType, object));
    } else if (object instanceof protobuf.Type) {
      names.add(object.fullName.slice(1));
      for (const { type } of object.fieldsArray) reached.add(findType(type, object));
    }
  }
  return names;
}
