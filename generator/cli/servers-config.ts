import { readFileSync } from 'node:fs';
import type { Command } from '../../runtime/bindings/socket/child.js';
import { parseJson } from '../../runtime/codec/json/text.js';
import { isObject, type JsonObject } from '../../runtime/json-value.js';
import { describeError, UsageError } from '../../runtime/errors.js';
import { memberAt } from '../../runtime/mcp/message.js';
import { suggest } from '../diagnostics/suggest.js';

export interface UpstreamSettings {
  endpoint: string | Command;
  headers?: Record<string, string>;
}

function readServers(path: string): JsonObject {
  const bytes = readFileSync(path);
  let config: unknown;
  try {
    config = parseJson(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (error) {
    const isLax = /^\s*\/[/*]|,\s*[}\]]/m.test(bytes.toString());
    const problem = error instanceof TypeError ? 'it is not UTF-8' : describeError(error);
    throw new UsageError(
      `${path}: ${problem}${isLax ? ' (JSON has no comments, and no comma before a bracket)' : ''}`,
    );
  }
  const servers = memberAt(config, 'mcpServers') ?? memberAt(config, 'servers');
  if (!isObject(servers)) throw new UsageError(`${path} has no \`mcpServers\` object`);
  return servers;
}

/** One entry of the config file that MCP hosts share. `${NAME}` and `${NAME:-default}` come from the environment. */
export function readUpstream(path: string, wanted: string | undefined): UpstreamSettings {
  const servers = readServers(path);
  const names = Object.keys(servers);
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined)
    throw new UsageError(
      `${path} has ${names.length} servers: choose one with --server (${names.join(', ')})`,
    );
  if (!names.includes(name)) throw new UsageError(`${path} has no server "${name}": ${suggest(name, names)}`);
  const wrong = (problem: string): never => {
    throw new UsageError(`${path}: in the server "${name}", ${problem}`);
  };
  const text = (value: unknown, key: string): string =>
    (typeof value === 'object' ? wrong(`\`${key}\` should hold text`) : String(value)).replace(
      /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g,
      (_, variable: string, fallback?: string) =>
        process.env[variable] ?? fallback ?? wrong(`${variable} is not set`),
    );
  const table = (value: unknown = {}, key: string): Record<string, string> =>
    isObject(value)
      ? Object.fromEntries(Object.entries(value).map(([each, member]) => [each, text(member, key)]))
      : wrong(`\`${key}\` should be an object`);

  const entry = isObject(servers[name]) ? servers[name] : wrong('the entry should be an object');
  const { command, args = [], env, cwd, url, type, headers } = entry;
  if (url !== undefined)
    return {
      endpoint: (type === 'sse' ? 'sse+' : '') + text(url, 'url'),
      headers: table(headers, 'headers'),
    };
  if (command === undefined) wrong('there is neither `command` nor `url`');
  return {
    endpoint: {
      command: text(command, 'command'),
      args: Array.isArray(args) ? args.map((arg) => text(arg, 'args')) : wrong('`args` should be a list'),
      env: { ...process.env, ...table(env, 'env') },
      cwd: cwd === undefined ? undefined : text(cwd, 'cwd'),
    },
  };
}
