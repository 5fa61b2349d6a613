import { defineConfig } from 'vitest/config';

// Tests run the compiled package, as users and child processes do, so that there is one copy of the runtime.
const shared = { testTimeout: 60_000, hookTimeout: 120_000, server: { deps: { external: [/\/dist\//] } } };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: 'unit',
          include: ['test/**/*.test.mjs', 'generated/*/roundtrip.test.ts'],
          exclude: ['test/interop/**'],
          // Many of these tests wait more than they work, so even two cores are best filled.
          maxWorkers: '100%',
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          ...shared,
          name: 'interop',
          include: ['test/interop/**/*.test.mjs'],
          testTimeout: 300_000,
          fileParallelism: false,
        },
      },
    ],
  },
});
