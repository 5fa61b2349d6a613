import type { Codec } from '../../runtime/codec/codec.js';
import { describeError } from '../../runtime/errors.js';
import type { LoadedMapping } from '../../runtime/harness/loaded-mapping.js';
import { Report } from '../diagnostics/report.js';
import { emitCodec } from '../emit/typescript/codec/index.js';
import { importTypeScript } from './import-typescript.js';
import { runScript, toScript } from './run-script.js';
import { emitTransport } from '../emit/typescript/transport.js';
import { MappingError } from './load.js';
import type { Plan } from '../ir/plan.js';
import { Files } from '../read/files.js';
import { compileMapping, type Compiled } from './compile.js';

function compileOrThrow(path: string, include: string[]): Compiled {
  // Until its author gives such a field a fate, a frame that sets it is refused, so the mapping is safe to run.
  const report = new Report(['shared-field']);
  const compiled = compileMapping(path, include, new Files(report), report);
  if (!compiled) throw new MappingError(report.diagnostics);
  return compiled;
}

/** The author's channel may be TypeScript, and may import more of it. */
async function importChannel(path: string): Promise<object> {
  try {
    const module = await importTypeScript(path);
    const channel = (module.default ?? module) as { open?: unknown };
    if (typeof channel.open !== 'function') throw new Error('its default export has no `open`');
    return { __esModule: true, default: channel };
  } catch (error) {
    const help =
      'the fault may be in a file that it imports; docs/custom-channel.md says what those may hold';
    throw new MappingError([], `the channel ${path} does not load: ${describeError(error)}\n  help: ${help}`);
  }
}

export function loadCodec(plan: Plan): Promise<{ codec: Codec }> {
  return runScript(toScript(emitCodec(plan)), `${plan.name}/codec.ts`);
}

/** Runs the same code that `build` would write, from memory. */
export async function loadSource(path: string, include: string[]): Promise<LoadedMapping> {
  const { plan, channel } = compileOrThrow(path, include);
  const codecModule = await loadCodec(plan);
  return {
    plan,
    codec: codecModule.codec,
    async transport() {
      const provided = {
        './codec.js': codecModule,
        // A binding with descriptors has them under the name that descriptors.ts exports.
        './descriptors.js': plan.binding,
        ...(channel && { channel: await importChannel(channel) }),
      };
      return runScript(
        toScript(emitTransport(plan, channel && 'channel')),
        `${plan.name}/transport.ts`,
        provided,
      );
    },
  };
}
