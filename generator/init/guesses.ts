// Guesses from names and types which member a field carries, where the conventions do not say.

import type protobuf from 'protobufjs';
import { armsOf, type Member, type Shape, type Type } from '../../runtime/mcp/catalogue/types.js';
import type { FieldRule } from '../../spec/mapping.js';
import { guardedArms, mergedShape } from '../plan/protobuf/match/arms.js';
import { namesakes } from '../plan/protobuf/match/mapped-fields.js';
import {
  enumOf,
  isSingular,
  isWrapper,
  oneofOf,
  plainMessageOf,
  plainName,
  wellKnown,
} from '../plan/protobuf/fields.js';
import { own } from '../read/collections.js';
import { CATALOGUE } from './catalogue.js';
import { guess, labelOf } from './draft.js';
import { MEMBER_NAMES, methodNamed, soundsAlarming, SUCCESS_NAMES, TEXT_NAMES, wordsOf } from './words.js';

/** What a guess rests on. Higher is likelier. */
export const Score = {
  sameWords: 10,
  structure: 9,
  commonName: 8,
  sameLastWords: 7,
  fieldsInside: 6,
  partOfName: 5,
  longerName: 4,
  kindOfContent: 3,
  onlyOneLeft: 1,
  none: 0,
} as const;

export interface Guess {
  rule: FieldRule;
  score: number;
}

/** The comment that marks a rule as a guess. Flattening a message gets none. */
export function commentOn(field: protobuf.Field, { json, when, as }: FieldRule): string | undefined {
  if (json === '.') return undefined;
  const meaning =
    json === undefined ? `is a ${String(when)}` : `carries \`${json}\`${when ? ` of ${String(when)}` : ''}`;
  const manner = { negated: ', the other way round', 'text-block': ', as one block of plain text' }[
    as as string
  ];
  return guess(`${labelOf(field)} ${meaning}${manner ?? ''}.`);
}

interface NestedMember {
  path: string[];
  member: Member;
}

/** Words that say how a value is carried, and not what it is. */
const FILLER = new Set(['json', 'str', 'string', 'list', 'field', 'value', 'info', 'is', 'base64', 'b64']);

/** The only words that a name may have beyond the member's and its owners', so that `non_` or `max_` is never passed over. */
const HARMLESS_EXTRAS = ['support', 'has', 'enabled', 'target', 'matche', 'percent', 'tool', 'mcp'];

/** The only words that a name may leave out, so that `type` is never taken for `mimeType`. */
const HARMLESS_GAPS = ['hint', 'resource', 'supported'];

const PAYLOADS: Record<string, string> = { text: 'text', image: 'data', audio: 'data' };

function nestedMembers(shape: Shape, path: string[] = []): NestedMember[] {
  return shape.members.flatMap((member) => {
    const { name, type } = member;
    if ((type.kind === 'const' && path.length > 0) || name.startsWith('$')) return [];
    const itself = { path: [...path, name], member };
    if (type.kind !== 'shape' || (path.length > 0 && name !== '_meta')) return [itself];
    // Of `_meta`, only the first member is ever given a field: the progress token.
    return [itself, ...nestedMembers(type, [name]).slice(0, name === '_meta' ? 1 : undefined)];
  });
}

/** The conversion with which the field could carry the type, or undefined if it could not. */
function suitability(field: protobuf.Field, type: Type): Pick<FieldRule, 'as'> | undefined {
  const has = (...kinds: Type['kind'][]): boolean =>
    armsOf(type).some(({ kind }) => kinds.includes(kind) || kind === 'any');
  const message = plainMessageOf(field);
  if (message && isWrapper(message) && isSingular(field)) return suitability(message.fields.value!, type);
  if (field.map) return has('map', 'object') ? {} : undefined;
  if (field.repeated && plainMessageOf(field) && armsOf(type).some(({ kind }) => kind === 'shape'))
    return { as: 'one-or-many' };
  if (field.repeated) return has('array') ? {} : undefined;
  const known = wellKnown(field.resolvedType);
  if (known === 'Struct' && type.kind === 'string') return { as: 'struct-text' };
  // Where the ends number them, ids and tokens are integers.
  if (field.type === 'string' && type.kind === 'integer' && /(token|id)$/i.test(field.name))
    return { as: 'decimal' };
  let kinds: Type['kind'][] = ['integer', 'number'];
  if (known === 'Timestamp' || enumOf(field)) kinds = ['string', 'const'];
  else if (field.resolvedType && known !== 'Duration') kinds = ['shape', 'object', 'map'];
  else if (field.type === 'bool') kinds = ['boolean', 'object'];
  else if (field.type === 'string' || field.type === 'bytes') kinds = ['string', 'const', 'object', 'map'];
  const isSchemaText = field.type === 'string' && /schema|json/i.test(field.name) && has('shape', 'array');
  return has(...kinds) || isSchemaText || known === 'Value' ? {} : undefined;
}

function likeness(field: protobuf.Field, { path, member }: NestedMember, owner: string): number {
  const telling = (words: string[]): string[] =>
    words.every((word) => FILLER.has(word)) ? words : words.filter((word) => !FILLER.has(word));
  const [its, last, whole] = [field.name, member.name, path.join(' ')].map((name) =>
    telling(wordsOf(name)),
  ) as [string[], string[], string[]];
  const isWithin = (some: string[], all: string[]): boolean => some.every((word) => all.includes(word));
  const isSame = (a: string[], b: string[]): boolean => isWithin(a, b) && isWithin(b, a);
  if (isSame(its, whole)) return Score.sameWords;
  const bare = plainName(field.name.replace(/_json$/, ''));
  const usual = own(MEMBER_NAMES, `${owner}.${member.name}`) ?? own(MEMBER_NAMES, member.name);
  if (path.length === 1 && usual?.some((name) => plainName(name) === bare)) return Score.commonName;
  if (isSame(its, last)) return Score.sameLastWords;
  // A Duration has its own unit.
  const gaps =
    wellKnown(field.resolvedType) === 'Duration' ? [...HARMLESS_GAPS, ...wordsOf('ms')] : HARMLESS_GAPS;
  if (isWithin(its, last) && isWithin(last, [...its, ...gaps])) return Score.partOfName;
  const owners = [...whole, ...wordsOf(owner), ...wordsOf(field.parent!.name), ...HARMLESS_EXTRAS];
  return isWithin(last, its) && isWithin(its, owners) ? Score.longerName : Score.none;
}

/** For the results of tools that answer with a string and a flag. */
function plainResultGuesses(field: protobuf.Field, shapes: Shape[], taken: Set<string>): Guess[] {
  if (!isSingular(field) || !shapes.some(({ name }) => name === 'CallToolResult')) return [];
  const name = field.name.replace(/_(json|text)$/, '');
  if (field.type === 'bool' && SUCCESS_NAMES.includes(name) && !taken.has('isError'))
    return [{ rule: { json: 'isError', as: 'negated', zero: 'value' }, score: Score.commonName }];
  const isText = field.type === 'string' && TEXT_NAMES.includes(name) && !taken.has('content');
  return isText ? [{ rule: { json: 'content', as: 'text-block' }, score: Score.commonName }] : [];
}

/** The arm of a union whose name has every word of the field's type. */
function armLike(field: protobuf.Field, type: Type): string | undefined {
  const its = wordsOf(plainMessageOf(field)?.name ?? '');
  const arms = type.kind === 'union' && its.length > 1 ? type.arms.filter((arm) => arm.kind === 'shape') : [];
  const alike = arms.filter(({ name }) => its.every((word) => wordsOf(name).includes(word)));
  return alike.length === 1 ? alike[0]!.name : undefined;
}

export function memberGuesses(field: protobuf.Field, shapes: Shape[], taken: Set<string>): Guess[] {
  const isFree = ({ path }: NestedMember): boolean =>
    (path[0] === '_meta' || !taken.has(path[0]!)) && !taken.has(path.join('.'));
  // `_meta.progressToken` may have its own field while another field carries the rest of `_meta`.
  const isReachedInto = ({ path }: NestedMember): boolean =>
    path[0] !== '_meta' && [...taken].some((other) => other.startsWith(`${path.join('.')}.`));
  return shapes.flatMap((shape) =>
    nestedMembers(shape).flatMap((nested): Guess[] => {
      const { path, member } = nested;
      const json = path.join('.');
      const isArm =
        isSingular(field) &&
        member.type.kind === 'union' &&
        namesakes(field, guardedArms(member.type)).length > 0;
      if (isArm && path.length === 1) return [{ rule: { json }, score: Score.structure }];
      const when = isSingular(field) && path.length === 1 ? armLike(field, member.type) : undefined;
      if (when) return [{ rule: { json, when }, score: Score.partOfName }];
      const conversion = suitability(field, member.type);
      // A flag leaves room for fields that carry what is inside its object.
      const isUnderFlag = path.length === 2 && field.type === 'bool' && !taken.has(json);
      if (!conversion || !(isFree(nested) || isUnderFlag) || isReachedInto(nested)) return [];
      // A map field with an object's name carries the map inside it, as `requested_schema` does `properties`.
      const isOwnMap = field.map && path.length === 2 && member.required && member.type.kind === 'map';
      const isInside = isOwnMap && plainName(field.name) === plainName(path[0]!);
      const isLastNeeded =
        member.required &&
        member.type.kind !== 'const' &&
        path.length === 1 &&
        plainMessageOf(field) &&
        !conversion.as;
      const score = isInside
        ? Score.structure
        : likeness(field, nested, shape.name) || (isLastNeeded ? Score.onlyOneLeft : Score.none);
      return score > Score.none && (isFree(nested) || score === Score.sameWords)
        ? [{ rule: { json, ...conversion }, score }]
        : [];
    }),
  );
}

/** For a field that is one kind of input request, or of the answer to one. */
function inputGuesses(field: protobuf.Field, shapes: Shape[]): Guess[] {
  const method =
    plainMessageOf(field) && isSingular(field) && methodNamed(field.name, plainMessageOf(field)!.name);
  const result = method && CATALOGUE.methods.get(method)?.result;
  if (!result || !/^(sampling|roots|elicitation)\//.test(method)) return [];
  if (shapes.some(({ name }) => name.endsWith('Input')))
    return [{ rule: { json: 'params', when: method }, score: Score.structure }];
  const isAnswers = shapes.some(({ name }) => /^(ListRoots|Elicit|CreateMessage)Result$/.test(name));
  return isAnswers
    ? [{ rule: { when: mergedShape(armsOf(result).at(-1)!)!.name }, score: Score.structure }]
    : [];
}

/** For a string or bytes field in a `oneof` that is named after a kind of content, and holds its payload. */
function payloadGuesses(field: protobuf.Field): Guess[] {
  const isBare = ['string', 'bytes'].includes(field.type) && oneofOf(field);
  const json = isBare && own(PAYLOADS, field.name);
  return json ? [{ rule: { json, when: field.name }, score: Score.kindOfContent }] : [];
}

/** What a field that the conventions do not place may be for, the likeliest first. */
export function guessesFor(field: protobuf.Field, shapes: Shape[], taken: Set<string>): Guess[] {
  const inner =
    isSingular(field) && !/error/i.test(field.name) ? (plainMessageOf(field)?.fieldsArray ?? []) : [];
  const matching = inner.filter((each) =>
    [...memberGuesses(each, shapes, taken), ...plainResultGuesses(each, shapes, taken)].some(
      ({ score }) => score >= Score.sameLastWords,
    ),
  );
  // Flattened, the fields of a header each get a fate of their own.
  const isHeader = inner.length > 0 && /^(header|head|common|base|context|ctx)$/.test(field.name);
  // A flag of failure counts for more than the name of the message that it is in.
  const score = matching.some(({ name }) => soundsAlarming(name)) ? Score.structure : Score.fieldsInside;
  const flatten = matching.length > 0 || isHeader ? [{ rule: { json: '.' }, score }] : [];
  return [
    ...inputGuesses(field, shapes),
    ...plainResultGuesses(field, shapes, taken),
    ...memberGuesses(field, shapes, taken),
    ...flatten,
    ...payloadGuesses(field),
  ].sort((a, b) => b.score - a.score);
}
