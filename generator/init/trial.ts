// Tries a draft on recorded traffic, and drops the inessential members for which messages were refused.

import { armsOf, type Type } from '../../runtime/mcp/catalogue/types.js';
import { parsePath, type JsonPath } from '../../runtime/json-value.js';
import { TransportError } from '../../runtime/errors.js';
import { isRequest, otherSide, type Message, type Side } from '../../runtime/mcp/message.js';
import { Conversation } from '../../runtime/transport/conversation.js';
import { loadCodec } from '../pipeline/in-memory.js';
import { Replay } from '../../runtime/harness/recording/replay.js';
import { MODERN_REVISION, REVISIONS } from '../../runtime/mcp/era.js';
import { ruleOwnerOf } from './rule-owner.js';
import { methodOf, travels, type Plan } from '../ir/plan.js';
import { UNKNOWN } from '../plan/protobuf/rules.js';
import { CATALOGUE } from './catalogue.js';
import { guess, type Draft } from './draft.js';
import { NO_FIELD } from './fates.js';

export type Recording = { from: Side; message: Message }[];

export interface RefusedMessage {
  method: string;
  message: Message;
  error: TransportError;
}

export interface TrialResult {
  /** The messages of methods that the wire has a place for. */
  tried: number;
  refusals: RefusedMessage[];
  /** The methods and revisions of the other messages. */
  untried: Set<string>;
}

/** The revisions that a recording's messages are of. */
export function revisionsIn(recording: Recording): string[] {
  const conversation = new Conversation();
  const seen = recording.map(({ from, message }) => {
    conversation.observe(message, from);
    return conversation.revision;
  });
  return REVISIONS.filter((revision) => seen.includes(revision));
}

/** Sends recorded traffic through the plan's codec, as its two ends would. */
export async function runTrial(plan: Plan, recordings: Recording[]): Promise<TrialResult> {
  const { codec } = await loadCodec(plan);
  const outcome: TrialResult = { tried: 0, refusals: [], untried: new Set() };
  for (const recording of recordings) {
    const replay = new Replay(plan);
    for (const { from, message: original } of recording) {
      const message = replay.outbound(original, from);
      if (!message) continue;
      const context = replay.context(message, from);
      replay.observe(message, from);
      const method = (message.method ?? context.method) as string;
      const planned = methodOf(plan, method);
      const isOfOtherEra = context.revision === MODERN_REVISION && !plan.revisions.includes(MODERN_REVISION);
      const hasPlace = planned
        ? travels(planned, message.method === undefined ? otherSide(from) : from)
        : travels(plan.otherMethods);
      if (isOfOtherEra || !hasPlace) {
        outcome.untried.add(
          isOfOtherEra ? `revision ${MODERN_REVISION}` : (method ?? 'an answer without its request'),
        );
        continue;
      }
      outcome.tried++;
      try {
        // Where the call gives the id, the ends number their requests.
        const id = plan.ids === 'implied' && message.id !== undefined ? { id: 1 } : {};
        codec.toFrame({ ...message, ...id }, { ...context, ...id });
      } catch (error) {
        if (!(error instanceof TransportError)) throw error;
        outcome.refusals.push({ method, message, error });
      }
    }
  }
  return outcome;
}

/** What the catalogue says of the member at `steps`: whether it is inside something losable, or is not MCP's at all. */
function standingOf(types: Type[], [step, ...deeper]: JsonPath): 'losable' | 'undefined' | 'essential' {
  const arms = types.flatMap(armsOf);
  const items = arms.flatMap((arm) => ('items' in arm ? arm.items : []));
  const shapes = arms.filter((arm) => arm.kind === 'shape');
  if (step === undefined) return 'essential';
  if (items.length > 0 && (typeof step === 'number' || shapes.length === 0)) return standingOf(items, deeper);
  const members = shapes.flatMap((shape) => shape.members.filter(({ name }) => name === step));
  if (members.length === 0) return shapes.length > 0 ? 'undefined' : 'essential';
  // A part of a schema or of a hint can go, but part of a tool's answer cannot.
  const isLosable = members.every(({ losable }) => losable) && step !== 'structuredContent';
  const inner = members.map(({ type }) => type);
  return isLosable && deeper.length > 0 ? 'losable' : standingOf(inner, deeper);
}

/** Drops what a trial was refused for, where a call does the same without it. */
export function settleRefusal({ method, message, error }: RefusedMessage, plan: Plan, draft: Draft): void {
  const steps = parsePath(error.path ?? '$');
  const known = CATALOGUE.methods.get(method);
  const type = steps[0] === 'params' ? known?.params : steps[0] === 'result' ? known?.result : undefined;
  if (!type || plan.encoding.kind !== 'protobuf') return;
  const standing = standingOf([type], steps.slice(1));
  // Only the server knows whether an unknown member of a request matters, so that is never dropped.
  if (standing === 'essential' || (standing === 'undefined' && isRequest(message))) return;
  const owner = ruleOwnerOf(plan.encoding.nodes, methodOf(plan, method)?.nodes ?? [], steps);
  if (!owner) return;
  const key = [...owner.path, ...(owner.isUnknown ? [UNKNOWN] : [])].join('.');
  const comment =
    standing === 'undefined'
      ? guess(`\`${String(steps.at(-1))}\` in ${owner.node.type}, which MCP does not define, can be lost.`)
      : undefined;
  const path = ['messages', owner.node.message, 'drop', key];
  if (!draft.get(...path))
    draft.set(path, owner.isUnknown ? NO_FIELD : 'its field cannot hold every value', comment);
}
