import { Cleanup } from './processes.mjs';

/** Undone after each test, by `setup.mjs`. */
export const cleanup = new Cleanup();
