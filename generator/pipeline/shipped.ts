import { existsSync, readdirSync, statSync } from 'node:fs';
import { packagePath } from '../../runtime/package-path.js';

export function shippedNames(): string[] {
  return readdirSync(packagePath('mappings'));
}

/** A file of that name wins, but a folder does not: projects often have one named after a transport. */
export function isShipped(mapping: string): boolean {
  return shippedNames().includes(mapping) && !(existsSync(mapping) && statSync(mapping).isFile());
}
