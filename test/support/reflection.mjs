import { join } from 'node:path';
import protobuf from 'protobufjs';
import { ROOT } from './processes.mjs';

/** The published protos of a shipped mapping, as protobufjs reads them with no help from us. */
export function loadReflection(mapping, file, keepCase = true) {
  const root = new protobuf.Root();
  root.resolvePath = (_, name) =>
    name.startsWith('google/')
      ? join(ROOT, 'node_modules/protobufjs', name)
      : join(ROOT, 'generated', mapping, 'proto', name);
  return root.loadSync(file, { keepCase });
}
