import { closeSync, fchmodSync, fstatSync, openSync, writeSync } from 'node:fs';
import { createServer } from 'node:http';
import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { parseAddress } from '../../runtime/bindings/address.js';
import { HEALTH_PATH, sendHealth } from '../../runtime/bindings/http/listen.js';
import { bind } from '../../runtime/bindings/server.js';
import { printJson } from '../../runtime/codec/json/text.js';
import { describeError, UsageError } from '../../runtime/errors.js';
import type { ProxyOptions } from '../../runtime/proxy/types.js';
import { within } from '../../runtime/transport/within.js';

/** If nothing reads stderr, this much of the log waits, and the rest is dropped. */
const LOG_BUFFER_BYTES = 8 * 1024 * 1024;

export function recorder(path: string, log: Logger): { onmessage: ProxyOptions['onmessage']; close(): void } {
  // A recording holds payloads, so only its owner may read it.
  const file = openSync(path, 'a', 0o600);
  if (fstatSync(file).isFile()) fchmodSync(file, 0o600);
  return {
    onmessage(from, message, connection) {
      try {
        writeSync(file, `{"from":"${from}","connection":${connection},"message":${printJson(message)}}\n`);
      } catch (error) {
        log.error(`a message was not recorded: ${describeError(error)}`);
      }
    },
    close: () => closeSync(file),
  };
}

export async function serveHealth(where: string, isDraining: () => boolean): Promise<string> {
  const address = parseAddress(where, 'http', 'https', [80, 443]);
  if (address.isSecure) throw new UsageError('--health takes an http:// address');
  const server = createServer(({ url }, response) =>
    url === HEALTH_PATH ? sendHealth(response, isDraining()) : response.writeHead(404).end(),
  );
  return bind(server, address, {});
}

/** The log, and an `exit` that writes the rest of it first, unless its reader takes nothing for `patienceMs`. */
export function createLog(level: string): {
  log: Logger;
  exit(code: number, patienceMs: number): Promise<never>;
} {
  const stderr = destination({ dest: 2, sync: false, maxLength: LOG_BUFFER_BYTES });
  let isPipeBroken = false;
  stderr.on('error', ({ code }: NodeJS.ErrnoException) => (isPipeBroken ||= code === 'EPIPE'));
  const formatters = { level: (name: string): object => ({ level: name }) };
  const log = pino({ level, base: undefined, timestamp: stdTimeFunctions.isoTime, formatters }, stderr);
  let writes = 0;
  stderr.on('write', () => writes++);
  let flushing: Promise<unknown> | undefined;
  async function isFlushed(patienceMs: number): Promise<boolean> {
    const before = writes;
    flushing ??= new Promise((resolve) => stderr.once('close', resolve).once('error', resolve).end());
    return (await within(patienceMs, flushing)) || (writes > before && isFlushed(patienceMs));
  }
  async function exit(code: number, patienceMs: number): Promise<never> {
    // An exit would wait for a write that is stuck, and a signal does not.
    if (!isPipeBroken && !(await isFlushed(patienceMs)))
      process.removeAllListeners('SIGTERM').kill(process.pid, 'SIGTERM');
    stderr.destroy();
    process.exit(code);
  }
  return { log, exit };
}
