import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './processes.mjs';

const PEERS = process.env.OMCP_PEERS ?? join(ROOT, 'test/peers');

function installed(path) {
  if (!existsSync(path)) throw new Error(`${path} is missing: run .ci/install`);
  return realpathSync(path);
}

/** The script behind a command of the packages in test/peers. */
export const peerBin = (name) => installed(join(PEERS, 'node_modules/.bin', name));

/** A file or folder of a package in test/peers. */
export const peerFile = (path) => installed(join(PEERS, 'node_modules', path));

export const condaBin = (name) => installed(join(ROOT, 'test/peers/.conda/bin', name));

export const node22 = () => process.env.OMCP_NODE22 ?? condaBin('node');
