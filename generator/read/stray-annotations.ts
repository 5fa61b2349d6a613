import protobuf from 'protobufjs';
import type { Report } from '../diagnostics/report.js';
import type { Place } from '../diagnostics/source.js';

/** The one `(omcp.NAME)` that a declaration takes. */
export function annotationFor(object: protobuf.ReflectionObject): string | undefined {
  if (object instanceof protobuf.Field) return 'field';
  if (object instanceof protobuf.Type) return 'message';
  return object instanceof protobuf.Method ? 'rpc' : undefined;
}

/** Reports annotations that nothing would read. `protoc` refuses them, but protobufjs does not. */
export function checkAnnotations(
  options: object[] | null | undefined,
  wanted: string | undefined,
  locate: (name: string) => Place,
  report: Report,
): void {
  const keys = options?.flatMap((option) => Object.keys(option)) ?? [];
  const names = keys.flatMap((key) => /^\(\.?omcp\.(\w+)\)/.exec(key)?.[1] ?? []);
  const misplaced = wanted
    ? `the annotation for this place is \`(omcp.${wanted})\``
    : 'annotations go on a file, message, field, enum value or RPC';
  for (const [index, name] of names.entries()) {
    const warn = (what: string, help: string): void =>
      report.add('no-effect', locate(`omcp.${name}`), { what, help });
    if (name !== wanted) warn(`\`(omcp.${name})\``, misplaced);
    else if (names.indexOf(name) < index)
      warn(`a second \`(omcp.${name})\``, 'put all its keys in one `{ … }`');
  }
}
