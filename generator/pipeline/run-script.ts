import { compileFunction } from 'node:vm';
import { transform } from 'sucrase';

/** Generated TypeScript as CommonJS, for running it without a compile step. */
export function toScript(typescript: string): string {
  return transform(typescript, { transforms: ['typescript', 'imports'], disableESTransforms: true }).code;
}

/** Runs a generated module. `provided` has what it imports, other than the runtime. */
export async function runScript<T>(
  script: string,
  filename: string,
  provided: Record<string, object> = {},
): Promise<T> {
  const modules = new Map(Object.entries(provided));
  for (const [, specifier] of script.matchAll(
    /\brequire\('(omcp-mapgen\/runtime(?:\/(?:protobuf|cbor|grpc|websocket|socket|custom))?)'\)/g,
  )) {
    modules.set(specifier!, await import(specifier!));
  }
  const exports = {};
  compileFunction(script, ['exports', 'require'], { filename })(exports, (specifier: string) =>
    modules.get(specifier),
  );
  return exports as T;
}
