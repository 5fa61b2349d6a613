import type protobuf from 'protobufjs';
import { loadCatalogue } from '../../runtime/catalogue/load.js';
import { REVISIONS, type Shape } from '../../runtime/catalogue/types.js';
import type { FieldRule } from '../../spec/mapping.js';
import { tagOf } from '../plan/arms.js';
import { plainMessageOf } from '../plan/wire.js';
import { fullName, type Protos } from '../read/protos.js';
import type { Draft } from './draft.js';
import { GUESS, memberGuesses, Score } from './guesses.js';

// Which arms of MCP's unions the messages of a proto are meant for.

const CATALOGUE = loadCatalogue(REVISIONS);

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
  if (/resource$/i.test(field.name) && message.fields.uri && (message.fields.text ?? message.fields.blob))
    return { json: 'resource', when: 'resource' };
  // By convention a message with a `type` may be any arm, but among its like it is what it is called.
  return shape && hasOwnTag(message, shape) ? { when: shape.name } : undefined;
}

/** Says what the conventions would miss in a `oneof` of MCP's own names. */
export function nameArms({ messages }: Protos, draft: Draft): void {
  for (const { fieldsArray } of messages.flatMap(({ oneofsArray }) => oneofsArray)) {
    for (const field of fieldsArray.filter(namesake).length > 1 ? fieldsArray : []) {
      const rule = armRule(field);
      if (rule && !draft.field(field)) draft.setField(field, rule);
    }
  }
}

/** Finds fields for the members that would let a message carry one more arm of its union. */
export function adoptArm(message: protobuf.Type, arm: string, draft: Draft): boolean {
  const shape = CATALOGUE.type(arm) as Shape | undefined;
  if (!shape) return false;
  const inner = message.fieldsArray.flatMap((field) =>
    draft.field(field)?.json === '.' ? (plainMessageOf(field)?.fieldsArray ?? []) : [],
  );
  const fields = [...message.fieldsArray, ...inner].filter((field) => !plainMessageOf(field) || field.map);
  const guesses = fields.flatMap((field) =>
    memberGuesses(field, [shape], new Set()).map((guess) => ({ field, ...guess })),
  );
  const needed =
    shape.when?.any ??
    shape.members.filter(({ required, type }) => required && type.kind !== 'const').map(({ name }) => name);
  const found = needed.map(
    (name) =>
      guesses
        .filter(({ rule, score }) => rule.json === name && score >= Score.longerName)
        .sort((a, b) => b.score - a.score)[0],
  );
  const isMarked = shape.when !== undefined || hasOwnTag(message, shape);
  if (!isMarked || (shape.when?.any ? !found.some(Boolean) : !found.every(Boolean))) return false;
  const changes = found.map((guess) => {
    if (!guess || guess.score === Score.sameWords) return false;
    const path = ['messages', fullName(guess.field.parent!), 'cases', shape.name, 'fields', guess.field.name];
    return guess.field.parent === message
      ? draft.set(path, guess.rule, GUESS)
      : draft.setField(guess.field, guess.rule, GUESS);
  });
  // MCP tells text from a blob by their members, so a field that names the kind has no member to carry.
  if (shape.name === 'BlobResourceContents' && message.fields.type?.type === 'string') {
    const typeIn = (name: string): string[] => [
      'messages',
      fullName(message),
      'cases',
      name,
      'fields',
      'type',
    ];
    draft.set(typeIn('TextResourceContents'), { const: 'text' }, 'Check that peers write this for text.');
    draft.set(
      typeIn(shape.name),
      { refuse: 'MCP has no member for it' },
      'If peers set it for a blob, consider `const` or `drop`.',
    );
  }
  return changes.includes(true);
}
