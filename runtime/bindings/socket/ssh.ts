import { TransportError } from '../../errors.js';
import { misconfigured, shown } from '../address.js';
import type { ChildSettings, Command } from './child.js';

export interface SshOptions {
  /** `ssh` by default. */
  command?: string;
  /** Options of your own for it, such as `['-F', 'config']`. */
  args?: string[];
}

/**
 * No part starts with `-`, so none can be an option, and none has a character that a shell acts on, as ssh
 * puts user and host into a ProxyCommand.
 */
const ADDRESS =
  /^ssh:\/\/(?:(\w[\w.+-]*)@)?(?:(\w[\w.-]*)|\[([0-9a-f:.]+)\])(?::(\d{1,5}))?(?:\/(\w[\w.-]*)?)?$/i;

/** The system's ssh, asked for a subsystem: `mcp`, unless the address has a path. */
export function sshCommand(address: string, { command = 'ssh', args = [] }: SshOptions = {}): Command {
  const parts = ADDRESS.exec(address);
  if (!parts)
    throw misconfigured(
      `"${shown(address)}" is not an address of the form ssh://[user@]host[:port][/subsystem]`,
    );
  const [, user, name, ipv6, port, subsystem = 'mcp'] = parts;
  const given = [...(user ? ['-l', user] : []), ...(port ? ['-p', port] : [])];
  return { command, args: [...args, '-T', ...given, '-s', '--', (name ?? ipv6)!, subsystem] };
}

/** ssh's own failures, as opposed to the server's. */
const SSH_FAILED = 255;

export const SSH_SETTINGS: ChildSettings = {
  interactive: true,
  explain(code, stderr) {
    if (code !== SSH_FAILED) return undefined;
    const reason = stderr.trim().split('\n').at(-1)?.trim() || 'the connection failed';
    return new TransportError(
      /Permission denied|Host key verification/.test(stderr) ? 'unauthenticated' : 'connection',
      `ssh: ${reason}`,
    );
  },
};
