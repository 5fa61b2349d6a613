import { join } from 'node:path';
import type { Report } from '../diagnostics/report.js';
import { emitSharedCodec } from '../emit/typescript/module.js';
import type { Compiled } from './compile.js';
import { compareFolder, read, uneditedFiles, type Change } from './output.js';

// A mapping with `sameAs` re-exports the codec in its target's folder, but only if that is the very text that it
// would otherwise have itself. So no folder imports a codec that is missing or out of date.

const CODEC = 'codec.ts';

/**
 * The files of a mapping with `sameAs`. `wanted` has the files of this build, by folder. `out` is given if the build
 * leaves the other folders there in place, so that a target from an earlier build will do too.
 */
export function withSharedCodec(
  { plan, sameAs }: Compiled,
  wanted: Map<string, Map<string, string>>,
  out: string | undefined,
  report: Report,
): Map<string, string> {
  const own = wanted.get(plan.name)!;
  const textOf = (name: string, file: string): string | undefined =>
    wanted.get(name)?.get(file) ?? (out && read(join(out, name, file)));
  const target = sameAs!.names.findLast(
    (name) => name !== plan.name && [CODEC, 'types.ts'].every((file) => textOf(name, file) === own.get(file)),
  );
  if (!target) report.add('unshared-codec', sameAs!.place, { name: plan.name, target: sameAs!.names[0]! });
  return target ? new Map(own).set(CODEC, emitSharedCodec(target)) : own;
}

/**
 * When `changes` replace the codec in the folder `name`, each of the `others` that re-exports it is given the old
 * one whole. Those folders are not being built, so their documents and vectors still describe the old codec.
 */
export function detachUsers(out: string, name: string, changes: Change[], others: string[]): Change[] {
  const old =
    changes.some(({ path }) => path === join(out, name, CODEC)) && uneditedFiles(join(out, name)).get(CODEC);
  if (!old) return [];
  const users = others
    .map((other) => join(out, other))
    .filter((folder) => read(join(folder, CODEC)) === emitSharedCodec(name));
  return users.flatMap((folder) => compareFolder(folder, uneditedFiles(folder).set(CODEC, old)));
}
