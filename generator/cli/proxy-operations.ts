import { closeSync, fchmodSync, fstatSync, openSync, writeSync } from 'node:fs';
import { createServer } from 'node:http';
import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { parseAddress } from '../../runtime/bindings/address.js';
import { HEALTH_PATH, sendHealth } from '../../runtime/bindings/http/listen.js';
import { bind } from '../../runtime/bindings/server.js';
import { printJson } from '../../runtime/codec/json-text.js';
import { describeError } from '../../runtime/errors.js';
import type { ProxyOptions } from '../../runtime/proxy/types.js';
import { UsageError } from './exit.js';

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

export function createLog(level: string): { log: Logger; flush(): Promise<unknown> } {
  const stderr = destination({ dest: 2, sync: false, maxLength: LOG_BUFFER_BYTES });
  const formatters = { level: (name: string): object => ({ level: name }) };
  const log = pino({ level, base: undefined, timestamp: stdTimeFunctions.isoTime, formatters }, stderr);
  return { log, flush: () => new Promise((resolve) => stderr.once('close', resolve).end()) };
}
