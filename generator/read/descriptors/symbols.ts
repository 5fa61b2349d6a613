import type { DescriptorProto, FileDescriptorProto } from '@bufbuild/protobuf/wkt';

/** Words that would be read as something other than the start of a type's name. */
const KEYWORD =
  /^(double|float|(u?int|sint|s?fixed)(32|64)|bool|string|bytes|map|group|stream|optional|required|repeated|message|enum|oneof|option|extend|extensions|reserved|export|local)$/;

function prefixesOf(name: string): string[] {
  return name.split('.').map((_, index, parts) => parts.slice(0, index + 1).join('.'));
}

/** All that a set of files declares, for writing names that are short and still mean the right thing. */
export class Symbols {
  /** Full names, each with its leading dot. */
  private readonly names = new Set<string>();

  constructor(files: FileDescriptorProto[]) {
    for (const file of files) {
      const scope = file.package && `.${file.package}`;
      for (const prefix of prefixesOf(scope)) this.names.add(prefix);
      this.add(scope, file.messageType, [...file.enumType, ...file.extension, ...file.service]);
      for (const { name, method } of file.service) this.add(`${scope}.${name}`, [], method);
    }
  }

  /** How `target` is written within `scope`: in its own package as briefly as can be, and otherwise in full. */
  nameFor(target: string, scope: string, ownPackage?: string): string {
    const parts = target.slice(1).split('.');
    const isOwn = ownPackage !== undefined && target.startsWith(ownPackage ? `.${ownPackage}.` : '.');
    const scopes = prefixesOf(scope).reverse();
    const known = prefixesOf(target);
    for (let start = isOwn ? parts.length - 1 : 0; start >= 0; start--) {
      const first = parts[start]!;
      // protoc settles on the innermost scope that has the first part.
      const found = scopes
        .map((each) => `${each}.${first}`)
        .find((name) => this.names.has(name) || known.includes(name));
      if (found === known[start + 1] && !KEYWORD.test(first)) return parts.slice(start).join('.');
    }
    return target;
  }

  private add(scope: string, messages: DescriptorProto[], others: { name: string }[]): void {
    for (const { name } of [...messages, ...others]) this.names.add(`${scope}.${name}`);
    for (const { name, nestedType, enumType, extension } of messages)
      this.add(`${scope}.${name}`, nestedType, [...enumType, ...extension]);
  }
}
