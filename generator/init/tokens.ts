// Guesses how a wire ties progress to its request.

import type protobuf from 'protobufjs';
import { PROGRESS, PROGRESS_TOKEN } from '../../runtime/mcp/message.js';
import type { Mapping } from '../../spec/mapping.js';
import { memberFate } from '../ir/member-fate.js';
import type { Plan } from '../ir/plan.js';
import { isSingular, oneofOf, plainMessageOf, plainName } from '../plan/protobuf/fields.js';
import type { Protos } from '../read/protos.js';
import { guess, labelOf, type Draft } from './draft.js';

const TOKEN_PATH = '_meta.progressToken';

function isToken({ name }: protobuf.Field): boolean {
  return plainName(name) === 'progresstoken';
}

/** Lifts the token out of a progress message that requests use to ask for progress. */
export function markTokens({ messages }: Protos, draft: Draft): void {
  const fields = messages.flatMap(({ fieldsArray }) => fieldsArray);
  for (const holder of fields) {
    const token = isSingular(holder) ? plainMessageOf(holder)?.fieldsArray.find(isToken) : undefined;
    const asksForProgress = /progress/i.test(holder.name) && /Req/.test(holder.parent!.name);
    if (!token || !asksForProgress || draft.field(holder) || oneofOf(holder)) continue;
    draft.setField(holder, { json: '.' });
    draft.setField(token, { json: TOKEN_PATH }, guess(`in a request, ${labelOf(token)} asks for progress.`));
    const isAlsoProgress = fields.some(
      (field) => field.resolvedType === token.parent && draft.field(field)?.notification === PROGRESS,
    );
    if (isAlsoProgress) draft.setFieldIn('ProgressParams', token, { json: 'progressToken' });
  }
}

/** The `progressTokens` that a wire needs, judged from a plan that tried to carry tokens unchanged. */
function tokensFor({ methods, encoding, embeds, losses }: Plan): Mapping['progressTokens'] {
  const [call, progress] = ['tools/call', PROGRESS].map((name) => methods.find((each) => each.name === name));
  if (embeds || encoding.kind !== 'protobuf' || progress?.fate !== 'typed') return undefined;
  const isAsked = memberFate(encoding.nodes, call?.nodes ?? [], [...PROGRESS_TOKEN]) === 'carried';
  const isNamed = memberFate(encoding.nodes, progress.nodes, ['params', 'progressToken']) === 'carried';
  if (!isAsked || !isNamed) return 'implied';
  return losses.some(({ subject, effect }) => subject.endsWith('progressToken') && effect !== 'changed')
    ? 'numbered'
    : undefined;
}

export function writeTokens(trial: Plan, { messages }: Protos, draft: Draft): void {
  const progressTokens = tokensFor(trial);
  if (!progressTokens) return;
  const isNumbered = progressTokens === 'numbered';
  const why = isNumbered
    ? 'A token has a field of one type, so each end numbers them.'
    : 'No token makes the whole trip, so progress is tied to its request by other means.';
  draft.set(['progressTokens'], progressTokens, why);
  if (!isNumbered) return;
  for (const field of messages.flatMap(({ fieldsArray }) => fieldsArray.filter(isToken))) {
    if (field.type !== 'string' || !draft.field(field)) continue;
    for (const type of [undefined, 'ProgressParams'])
      draft.extendField(field, { as: 'decimal' }, undefined, type);
  }
}
