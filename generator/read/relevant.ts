import { join, sep } from 'node:path';
import type { ProtoIndex } from './proto-index.js';

// A folder, workspace or descriptor set may hold protos that have nothing to do with the mapping, and that need not
// even parse. So the choice among them is made on their indexes, which any text has.

/** What a mapping says of its wire, by names that may lack their package. */
export interface Wanted {
  service?: string;
  envelopes?: string[];
  rpcs?: string[];
  /** The mapping has no binding, so it must build on an `(omcp.mapping)`. */
  needsAnnotation?: boolean;
}

/** Signs of MCP in a name without its case and underscores, and how much each counts. */
const SIGNS: [pattern: RegExp, weight: number][] = [
  [/mcp|modelcontext/, 3],
  [/jsonrpc/, 3],
  [/calltool|tools?call/, 4],
  [/listtools|toolslist/, 2],
  [/readresource|resources?read/, 1],
  [/listresources|resourceslist/, 1],
  [/getprompt|prompts?get/, 1],
  [/listprompts|promptslist/, 1],
  [/^params(json)?$/, 1],
  [/^(raw)?json$|^payload$/, 1],
  [/envelope$|frame$/, 1],
];

function likeness(names: string[]): number {
  const plain = names.map((name) => name.replaceAll('_', '').toLowerCase());
  return SIGNS.reduce((sum, [sign, weight]) => sum + (plain.some((name) => sign.test(name)) ? weight : 0), 0);
}

function lastPart(name: string): string {
  return name.slice(name.lastIndexOf('.') + 1);
}

interface Candidate {
  name: string;
  file: ProtoIndex;
}

function declared(files: ProtoIndex[], kind: string): Candidate[] {
  return files.flatMap((file) =>
    [...file.declarations].filter(([, each]) => each.kind === kind).map(([name]) => ({ name, file })),
  );
}

function called(candidates: Candidate[], name: string): Candidate[] {
  const dotted = name.startsWith('.') ? name : `.${name}`;
  const exact = candidates.filter((each) => `.${each.name}` === dotted);
  return exact.length > 0 ? exact : candidates.filter((each) => each.name.endsWith(dotted));
}

function namesInside({ name, file }: Candidate): string[] {
  return [...file.declarations.keys()].filter((each) => each.startsWith(`${name}.`));
}

function best(candidates: Candidate[], score: (candidate: Candidate) => number): Candidate[] {
  const scores = candidates.map(score);
  const highest = scores.reduce((a, b) => Math.max(a, b), 0);
  return candidates.filter((_, index) => scores[index] === highest);
}

/** The services, or else the messages, that look most like MCP. */
function likeliest(services: Candidate[], messages: Candidate[], rpcs: string[]): Candidate[] {
  const messageLikeness = (message: Candidate): number =>
    likeness([message.name, ...namesInside(message).map(lastPart)]);
  const byName = new Map(messages.map((message) => [message.name, message]));
  const serviceLikeness = (service: Candidate): number => {
    const own = namesInside(service);
    const scope = service.name.slice(0, service.name.lastIndexOf('.') + 1);
    const types = own
      .flatMap((rpc) => service.file.declarations.get(rpc)!.options)
      .flatMap(({ text }) => byName.get(scope + text) ?? byName.get(text.replace(/^\./, '')) ?? []);
    const names = [...own, ...types.map(({ name }) => name), ...types.flatMap(namesInside)].map(lastPart);
    const hasRpcs = rpcs.length > 0 && rpcs.every((rpc) => own.includes(`${service.name}.${rpc}`));
    return likeness([service.name, ...names]) + (hasRpcs ? 100 : 0);
  };
  const bestServices = best(services, serviceLikeness);
  if (bestServices[0] && serviceLikeness(bestServices[0]) > 0) return bestServices;
  const bestMessages = best(messages, messageLikeness).filter((message) => messageLikeness(message) >= 3);
  return bestMessages.length > 0 || services.length === 0 ? best(messages, messageLikeness) : bestServices;
}

/** The files that declare what the mapping names. Undefined if it names nothing. */
export function filesDeclaring(files: ProtoIndex[], wanted: Wanted): ProtoIndex[] | undefined {
  const { service, envelopes = [] } = wanted;
  if (service === undefined && envelopes.length === 0) return undefined;
  const found = [
    ...(service === undefined ? [] : called(declared(files, 'service'), service)),
    ...envelopes.flatMap((name) => called(declared(files, 'message'), name)),
  ];
  return [...new Set(found.map(({ file }) => file))];
}

/** The files from which to start reading. If a name is wrong, the likeliest are read, so that the error can suggest one. */
export function relevantFiles(files: ProtoIndex[], wanted: Wanted): ProtoIndex[] {
  const annotated = wanted.needsAnnotation ? files.filter((file) => file.hasMapping) : [];
  if (annotated.length > 0) return annotated;
  const named = filesDeclaring(files, wanted);
  if (named?.length) return named;
  const chosen = likeliest(declared(files, 'service'), declared(files, 'message'), wanted.rpcs ?? []);
  return chosen.length > 0 ? [...new Set(chosen.map(({ file }) => file))] : files;
}

/** The files that import one of `loaded` and extend a message of it that is `used`, and so add to the wire. */
export function extendingFiles(files: ProtoIndex[], loaded: ProtoIndex[], used: Set<string>): ProtoIndex[] {
  const messages = declared(loaded, 'message').filter(({ name }) => used.has(name));
  const isImported = ({ source }: ProtoIndex, { imports }: ProtoIndex): boolean =>
    [...imports.keys()].some((name) => source.path.endsWith(join(sep, name)));
  return files.filter((file) =>
    file.extended.some((name) => called(messages, name).some((message) => isImported(message.file, file))),
  );
}
