import { afterEach } from 'vitest';
import { Cleanup } from './processes.mjs';

/** Undone after each test. */
export const cleanup = new Cleanup();

afterEach(() => cleanup.run());
