import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { difference } from '../../runtime/json-value.js';
import type { Report } from '../diagnostics/report.js';
import type { Place } from '../diagnostics/source.js';
import { planMapping } from '../plan/index.js';
import type { Plan } from '../ir/plan.js';
import { homesOf, isFolder, MANIFEST, type Files } from '../read/files.js';
import { bindingsOf, readMapping, type Model, type ProtoSupply } from '../read/mapping.js';
import { isNeededWithoutGrpc, withEncodingOf } from '../read/same-as.js';
import { discoverMappings } from './discover.js';
import { isShipped } from './shipped.js';

export interface Compiled {
  model: Model;
  plan: Plan;
  /** The file of a custom channel. */
  channel?: string;
  /** With `sameAs`: where that is written, and the names of its target, of the target's target, and so on. */
  sameAs?: { place: Place; names: string[] };
}

/** The protobuf message that each side sends, on a wire that carries frames. */
function envelopeOf({ encoding }: Plan): { client: string; server: string } | undefined {
  if (encoding.kind !== 'protobuf' || !encoding.envelopes) return undefined;
  const { nodes, envelopes } = encoding;
  return { client: nodes[envelopes.client]!.message, server: nodes[envelopes.server]!.message };
}

/** Resolves a path that is written in a mapping. If a link leads to the mapping, it may be relative to either end. */
function locate({ path: mappingPath }: Model, path: string): string {
  const candidates = homesOf(mappingPath).map((home) => resolve(home, path));
  return candidates.find(existsSync) ?? candidates[0]!;
}

/** Reads and plans one mapping. Undefined if that reported an error. */
export function compileMapping(
  path: string,
  include: string[],
  files: Files,
  report: Report,
  supply?: ProtoSupply,
): Compiled | undefined {
  const before = report.errorCount;
  const visited = new Set<string>();

  function compile(model: Model | undefined): Compiled | undefined {
    const plan = model && planMapping(model, report);
    if (!model || !plan) return undefined;
    const { custom } = bindingsOf(model.mapping);
    const channel = custom && locate(model, custom.channel);
    if (channel && !existsSync(channel)) files.read(channel, model.places.value(custom, 'channel'));
    return report.errorCount > before ? undefined : { model, plan, channel };
  }

  /** Compiles the mapping's target first, if it has one. */
  function follow(model: Model | undefined): Compiled | undefined {
    const encoding = model?.mapping.encoding;
    if (!model || typeof encoding !== 'object' || !('sameAs' in encoding)) return compile(model);
    const isOutermost = visited.size === 0;
    const place = model.places.value(encoding, 'sameAs');
    const invalid = (problem: string, help: string): undefined =>
      void report.add('invalid-same-as', place, { problem, help });
    const named = locate(model, encoding.sameAs);
    if (isShipped(encoding.sameAs) && !existsSync(named))
      return invalid(
        '`sameAs` takes a path, and not a name',
        `write \`node_modules/omcp-mapgen/mappings/${encoding.sameAs}\``,
      );
    if (named.endsWith('mapping.json') && existsSync(join(dirname(named), MANIFEST)))
      return invalid('this is a plan that `build` wrote', 'name the mapping that it was built from');
    files.paths.add(named);
    const [file, ...others] = isFolder(named) ? discoverMappings(named, report) : [named];
    if (!file || others.length > 0)
      return invalid('this folder does not hold exactly one mapping', "name the mapping's file");
    if (!files.read(file, place)) return undefined;
    if (visited.has(file)) return invalid('`sameAs` goes in a circle', 'give one mapping its own encoding');
    visited.add(file);
    const target = follow(readMapping(file, include, files, report));
    if (!target) return undefined;
    if (target.plan.name === model.mapping.name)
      return invalid('the target has the same `name`', 'give this mapping a name of its own');
    if ([model, target.model].some(({ mapping }) => bindingsOf(mapping)['grpc-calls']))
      return invalid(
        'a `grpc-calls` codec is made from its own RPCs',
        'write `encoding: { protobuf: FILE }`',
      );
    const merged = withEncodingOf(model, target.model, report);
    const { mapping, protos } = merged;
    // A gRPC binding takes its envelope from the RPC. Any other is told it, and has no use for the services.
    const { grpc } = bindingsOf(mapping);
    mapping.envelope = grpc ? undefined : envelopeOf(target.plan);
    if (protos && !grpc && isOutermost) protos.files = protos.files.filter(isNeededWithoutGrpc);
    const own = compile(merged);
    if (own && difference(envelopeOf(own.plan), envelopeOf(target.plan)))
      return invalid("the RPC streams other messages than the target's", 'choose another `service` or `rpc`');
    return own && { ...own, sameAs: { place, names: [target.plan.name, ...(target.sameAs?.names ?? [])] } };
  }

  return follow(readMapping(resolve(path), include, files, report, supply));
}
