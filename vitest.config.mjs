import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

const shared = {
  testTimeout: 180_000,
  hookTimeout: 120_000,
  setupFiles: ['test/support/setup.mjs'],
  // Tests run the compiled package, as users and child processes do, so that there is one copy of the runtime.
  server: { deps: { external: [/\/dist\//] } },
};

/** A generated test gets the compiled form of the code beside it, which spares transforming a codec of 10,000 lines. */
const compiledTransports = {
  name: 'compiled-transports',
  enforce: 'pre',
  resolveId(source, importer) {
    const [, root, folder] = /^(.*)\/(generated\/[^/]+)\/roundtrip\.test\.ts$/.exec(importer) ?? [];
    return folder && source === './index.js' ? `${root}/dist/${folder}/index.js` : undefined;
  },
};

const LONG_FILES = /\/(docs|harness|init|plugin|proxy|random-mappings|roundtrip)\.test\./;

/** A long file that started last would keep one core busy, and leave the others idle. */
class LongFilesFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (LONG_FILES.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: LongFilesFirst },
    projects: [
      {
        plugins: [compiledTransports],
        test: {
          ...shared,
          name: 'unit',
          include: ['test/**/*.test.mjs', 'generated/*/roundtrip.test.ts'],
          exclude: ['test/interop/**'],
          // A worker serves file after file, since loading and optimizing the same code again took as long as the tests.
          isolate: false,
          // Many of these tests wait more than they work.
          maxWorkers: availableParallelism() + 1,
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
