// Drafts a mapping for existing protos. It recognises the service, settles the diagnostics, and tries recorded traffic.

import { dirname, resolve } from 'node:path';
import { isBygone, LAST_LEGACY_REVISION, MODERN_REVISION } from '../../runtime/mcp/era.js';
import { Meta } from '../../runtime/mcp/message.js';
import type { Mapping } from '../../spec/mapping.js';
import { Report } from '../diagnostics/report.js';
import { Source } from '../diagnostics/source.js';
import { memberFate } from '../ir/member-fate.js';
import { MappingError } from '../pipeline/load.js';
import type { Plan } from '../ir/plan.js';
import { readAnnotations } from '../read/annotations/translate.js';
import { Files, portablePath } from '../read/files.js';
import { NameIndex } from '../read/name-index.js';
import { findNamed } from '../read/names.js';
import { Places } from '../read/places.js';
import { fullName, Protos } from '../read/protos.js';
import { nameArms } from './arms.js';
import { Draft } from './draft.js';
import type { ServiceStyle } from './envelopes.js';
import { Settler } from './settle.js';
import { readService } from './service.js';
import { markTokens, writeTokens } from './tokens.js';
import { revisionsIn, runTrial, settleRefusal, type Recording } from './trial.js';

export interface OverlayRequest {
  /** Where the overlay will be, as its paths are relative. */
  path: string;
  name: string;
  from: string[];
  include: string[];
  service?: string;
  /** The author's own traffic. */
  recordings: Recording[];
  /** The traffic that a draft for these revisions is tried with. */
  trafficFor(revisions: string[]): Promise<Recording[]>;
}

export interface Overlay {
  text: string;
  style: ServiceStyle;
  guesses: string[];
  questions: string[];
  /** The RPCs that carry nothing, service by service. */
  unused: string[];
}

const HEADER = `How these protos carry MCP. What has no place is under \`drop\` if a call does the same without it, and
otherwise under \`refuse\`: a message that needs it is turned away with an error.
Check each "Guess" and "Question", and then remove it. Comments here carry over into the published document.`;

const MOST_TRIALS = 20;

/**
 * Whether the wire suits 2026-07-28: each request can carry its revision in `_meta`, and `initialize` is not the only
 * opening.
 */
function carriesModernEra({ methods, encoding, embeds }: Plan): boolean {
  const typed = methods.filter(
    ({ fate, kind, revisions }) =>
      fate === 'typed' && kind === 'request' && revisions.includes(MODERN_REVISION),
  );
  if (embeds || encoding.kind !== 'protobuf') return true;
  const has = (name: string): boolean => methods.some((each) => each.name === name && each.fate === 'typed');
  const isCarried = (nodes: string[]): boolean =>
    memberFate(encoding.nodes, nodes, ['params', '_meta', Meta.protocolVersion]) === 'carried';
  return typed.every(({ nodes }) => isCarried(nodes)) && (!has('initialize') || has('server/discover'));
}

function unusedRpcs({ services }: Protos, { binding, methods = {} }: Partial<Mapping>): string[] {
  const [settings] = typeof binding === 'object' ? (Object.values(binding) as Record<string, string>[]) : [];
  const used = [settings?.rpc, settings?.notifications, ...Object.values(methods).map(({ rpc }) => rpc)];
  return services.flatMap((service) => {
    const isBound = fullName(service) === settings?.service;
    const names = Object.keys(service.methods).filter((name) => !isBound || !used.includes(name));
    return names.length > 0 ? `${service.name}: ${names.join(', ')}` : [];
  });
}

function notMcp(protos: Protos, report: Report): MappingError {
  const names = protos.services.map(({ name }) => name);
  const subject =
    names.length === 1 ? `the service ${names[0]} is not MCP` : 'nothing in these protos is MCP';
  report.add('invalid-binding', protos.services[0] ? protos.place(protos.services[0]) : protos.start, {
    problem: `${subject}: no RPC or field is for a method such as CallTool, and no message holds JSON-RPC`,
    help: 'if a field such as `payload` does hold JSON-RPC text, name its service with --service',
  });
  return new MappingError(report.diagnostics);
}

/** An overlay is a YAML mapping for protos that have no annotations. */
export async function draftOverlay(request: OverlayRequest): Promise<Overlay> {
  const { path, name, from, include, service, recordings } = request;
  const report = new Report();
  const folders = include.map((folder) => resolve(folder));
  const protos = new Protos(new Files(report), [process.cwd(), ...folders], report);
  const inputs = from.map((input) => ({ name: input }));
  protos.read(inputs, { service });
  const isLinked = report.errorCount === 0 && protos.link();
  const chosen =
    isLinked && service !== undefined
      ? findNamed(new NameIndex(protos.services), 'service', service, protos.start, report)
      : undefined;
  if (report.errorCount > 0) throw new MappingError(report.diagnostics);

  const near = (target: string): string => portablePath(dirname(path), target) || '.';
  const draft = new Draft();
  draft.set(['name'], name);
  draft.set(['encoding'], { protobuf: [...new Set(protos.inputs)].map(near) });
  if (folders.length > 0) draft.set(['include'], folders.map(near));
  const style = readService(protos, chosen, draft);
  if (!style) throw notMcp(protos, report);
  draft.set(
    ['unknownFields'],
    'drop',
    "A peer's newer proto may have more fields. Each that arrives is reported as a loss.",
  );
  nameArms(protos, draft);
  markTokens(protos, draft);
  const places = new Places(new Source(path, '').at());
  const model = {
    path,
    places,
    protos,
    mapping: readAnnotations(protos, places, report) as unknown as Mapping,
  };

  // The revisions and the kind of progress token affect every field. A first draft finds them, and is then discarded.
  let first: Plan | undefined;
  draft.attempt(() => {
    draft.set(['mcp'], [LAST_LEGACY_REVISION, MODERN_REVISION]);
    first = new Settler(model, draft).run();
    return undefined;
  });
  const older = recordings.flatMap(revisionsIn).filter(isBygone);
  const revisions = [...new Set([...older, LAST_LEGACY_REVISION])].sort();
  if (first && carriesModernEra(first)) revisions.push(MODERN_REVISION);
  draft.set(['mcp'], revisions);
  if (first) writeTokens(first, protos, draft);

  const settler = new Settler(model, draft);
  const traffic = [...(await request.trafficFor(revisions)), ...recordings];
  for (let plan = settler.run(), trials = 0; plan && trials < MOST_TRIALS; plan = settler.run(), trials++) {
    const { refusals } = await runTrial(plan, traffic);
    if (!draft.changedBy(() => refusals.forEach((refusal) => settleRefusal(refusal, plan!, draft)))) break;
  }
  return {
    text: draft.toYaml(protos, HEADER),
    style,
    unused: unusedRpcs(protos, draft.mapping),
    ...draft.doubts(),
  };
}
