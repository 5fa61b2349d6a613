import { readFileSync } from 'node:fs';
import { UsageError } from '../../runtime/errors.js';
import type { ClientOptions, TlsOptions } from '../../runtime/transport/types.js';
import type { ClientArguments } from './options.js';

// Secrets come from files or the environment, and never from arguments, which any user can list.

/** The variable is removed once read, so that no child inherits it. */
export function readToken(file: string | undefined, variable: string): string | undefined {
  const inEnvironment = process.env[variable];
  delete process.env[variable];
  const token = (file === undefined ? inEnvironment : readFileSync(file, 'utf8'))?.trim();
  if (token === '') throw new UsageError(`${file ?? variable} is empty`);
  return token;
}

export function readTls(files: Record<keyof TlsOptions, string | undefined>): TlsOptions | undefined {
  const given = Object.entries(files).filter(([, file]) => file !== undefined);
  return given.length > 0
    ? Object.fromEntries(given.map(([key, file]) => [key, readFileSync(file!)]))
    : undefined;
}

export function clientOptions(argv: ClientArguments): ClientOptions {
  return {
    token: readToken(argv['connect-token-file'], 'OMCP_CONNECT_TOKEN'),
    tls: readTls({ ca: argv['connect-ca'], cert: argv['connect-cert'], key: argv['connect-key'] }),
    insecure: argv.insecure,
  };
}
