import { existsSync, statSync } from 'node:fs';

const PROTO_INPUT = /\.(proto|binpb|pb|bin|desc|protoset|fds|ya?ml)$/i;

// The one in read/files.ts would have every command, the proxy too, load a part of the compiler.
const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/**
 * Rewrites `init --from a b` as `init --from a --from b`, so that a shell glob works.
 * A greedy option would also swallow the DIR of `init --from a.proto DIR`.
 */
export function repeatFrom(args: string[]): string[] {
  if (args[0] !== 'init') return args;
  const hasDir = !args[1]?.startsWith('-');
  let first: string | undefined;
  return args.flatMap((word, index) => {
    if (args[index - 1] === '--from') first = word;
    else if (word.startsWith('-')) first = /^--from=(.*)/s.exec(word)?.[1];
    else if (first !== undefined) {
      const isPath = hasDir || PROTO_INPUT.test(word) || (word !== '.' && isFolder(first) && isFolder(word));
      if (isPath) return ['--from', word];
    }
    return [word];
  });
}
