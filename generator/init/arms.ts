// Guesses which arms of MCP's unions the messages of a proto are meant for.

import type protobuf from 'protobufjs';
import type { Shape } from '../../runtime/mcp/catalogue/types.js';
import type { FieldRule } from '../../spec/mapping.js';
import { tagOf } from '../plan/protobuf/match/arms.js';
import { isSingular, plainMessageOf } from '../plan/protobuf/fields.js';
import { fullName, type Protos } from '../read/protos.js';
import { CATALOGUE } from './catalogue.js';
import { guess, labelOf, type Draft } from './draft.js';
import { commentOn, memberGuesses, Score } from './guesses.js';

function hasOwnTag(message: protobuf.Type, shape: Shape): boolean {
  return Object.hasOwn(message.fields, tagOf(shape)?.member ?? '');
}

/** The arm that the field's type is named after. */
function namesake(field: protobuf.Field): Shape | undefined {
  const type = CATALOGUE.type(plainMessageOf(field)?.name ?? '');
  return type?.kind === 'shape' && tagOf(type) ? type : undefined;
}

function armRule(field: protobuf.Field): FieldRule | undefined {
  const [message, shape] = [plainMessageOf(field), namesake(field)];
  if (!message) return undefined;
  // An embedded resource often has its contents in itself.
  if (
    /^(embedded_?)?resource$/i.test(field.name) &&
    message.fields.uri &&
    (message.fields.text ?? message.fields.blob)
  )
    return { json: 'resource', when: 'resource' };
  // A message with a `type` field could stand for any arm, so `when` limits it to the one that it is named after.
  return shape && hasOwnTag(message, shape) ? { when: shape.name } : undefined;
}

/** Adds the `when` rules that a `oneof` of messages named after MCP's types needs. */
export function nameArms({ messages }: Protos, draft: Draft): void {
  for (const { fieldsArray } of messages.flatMap(({ oneofsArray }) => oneofsArray)) {
    for (const field of fieldsArray.filter(namesake).length > 1 ? fieldsArray : []) {
      const rule = armRule(field);
      if (rule && !draft.field(field)) draft.setField(field, rule);
    }
  }
}

type FlatPart = 'type' | 'text' | 'blob' | 'uri' | 'mimeType';

/** A message that is any kind of content by a `type` string, with one field each for the text, the bytes and the URI. */
function flatFields({ fieldsArray }: protobuf.Type): Record<FlatPart, protobuf.Field | undefined> {
  const called = (...names: string[]): protobuf.Field | undefined =>
    fieldsArray.find(
      (field) => names.includes(field.name) && isSingular(field) && ['string', 'bytes'].includes(field.type),
    );
  return {
    type: called('type'),
    text: called('text'),
    blob: called('blob') ?? called('data'),
    uri: called('uri'),
    mimeType: called('mime_type', 'mimeType'),
  };
}

/** Lets a flat item of content be an embedded resource, whose members are one level further in. */
function adoptEmbedded(message: protobuf.Type, draft: Draft): void {
  const { type, ...fields } = flatFields(message);
  if (!type || !fields.uri || !fields.text) return;
  const comment = guess(`a ${message.name} whose type is "resource" holds the contents in its own fields.`);
  for (const [member, field] of Object.entries(fields)) {
    const rule = { json: `resource.${member}` };
    if (field) draft.setFieldIn('EmbeddedResource', field, rule, member === 'text' ? comment : undefined);
  }
}

/**
 * Lets a flat item of content stand for the contents of a resource. MCP has no `type` there, and tells text from a blob
 * by their members.
 */
function adoptContents(message: protobuf.Type, draft: Draft): void {
  const { type, text, blob } = flatFields(message);
  if (!type || !text || !blob) return;
  const drop = 'MCP tells text from a blob by their members';
  const written = (kind: string): string =>
    guess(`peers take "${kind}" in ${labelOf(type)} for such contents.`);
  draft.setFieldIn('BlobResourceContents', blob, { json: 'blob' }, commentOn(blob, { json: 'blob' }));
  draft.setFieldIn('BlobResourceContents', type, { const: 'resource', drop }, written('resource'));
  draft.setFieldIn('TextResourceContents', type, { const: 'text', drop }, written('text'));
}

/** Finds fields for the members that would let a message carry one more arm of its union. */
export function adoptArm(message: protobuf.Type, arm: string, draft: Draft): void {
  const shape = CATALOGUE.type(arm) as Shape | undefined;
  if (!shape) return;
  if (arm === 'EmbeddedResource') return adoptEmbedded(message, draft);
  if (arm.endsWith('ResourceContents') && draft.changedBy(() => adoptContents(message, draft))) return;
  const inner = message.fieldsArray.flatMap((field) =>
    draft.field(field)?.json === '.' ? (plainMessageOf(field)?.fieldsArray ?? []) : [],
  );
  const fields = [...message.fieldsArray, ...inner].filter((field) => !plainMessageOf(field) || field.map);
  const guesses = fields.flatMap((field) =>
    memberGuesses(field, [shape], new Set()).map((guess) => ({ field, ...guess })),
  );
  const needed =
    shape.when?.any ??
    shape.members
      .filter(({ required, type, losable }) => required && type.kind !== 'const' && !losable)
      .map(({ name }) => name)
      // A read takes its URI from the request.
      .filter((name) => name !== 'uri' || !arm.endsWith('ResourceContents'));
  const found = needed.map(
    (name) =>
      guesses
        .filter(({ rule, score }) => rule.json === name && score >= Score.longerName)
        .sort((a, b) => b.score - a.score)[0],
  );
  const isMarked = shape.when !== undefined || hasOwnTag(message, shape);
  if (!isMarked || (shape.when?.any ? !found.some(Boolean) : !found.every(Boolean))) return;
  const isChanged = draft.changedBy(() => {
    for (const { field, rule, score } of found.filter((each) => each !== undefined)) {
      if (score === Score.sameWords) continue;
      if (field.parent === message) draft.setFieldIn(shape.name, field, rule, commentOn(field, rule));
      else draft.setField(field, rule, commentOn(field, rule));
    }
  });
  const declared = ['messages', fullName(message), 'cases', shape.name];
  if (!isChanged && !shape.when?.any && !draft.get(...declared)) draft.set(declared, {});
}
