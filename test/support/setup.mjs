import { afterEach } from 'vitest';
import { cleanup } from './cleanup.mjs';

// This runs before each file of tests. A module that they import may run only once for several files.
afterEach(() => cleanup.run());
