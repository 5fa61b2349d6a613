// Gives a fate to what the protos cannot carry. A draft drops what a call works without, and refuses the rest.

import type protobuf from 'protobufjs';
import type { Shape } from '../../runtime/mcp/catalogue/types.js';
import type { Details } from '../diagnostics/catalogue.js';
import { enumOf, plainMessageOf } from '../plan/protobuf/fields.js';
import { fullName } from '../read/protos.js';
import { question, type Draft } from './draft.js';
import { isBookkeeping, soundsAlarming } from './words.js';

export const NO_FIELD = 'the wire has no field for it';

const NO_MEMBER = 'MCP has no member for it';
const NOT_DROPPED = 'MCP has no member for it, and the mapping does not drop it';

/** Members that many types have, and that one pattern covers. */
const COMMON = ['_meta', 'annotations', 'cursor', 'description', 'icons', 'nextCursor', 'title'];

/** In a result of every kind, these are the same. */
const OF_EVERY_RESULT = ['resultType', 'ttlMs', 'cacheScope'];

const CONSEQUENCES: Record<string, string> = {
  cursor: 'Our server end gathers all pages into one answer, so no client needs a cursor.',
  nextCursor: 'Keep refusing: dropping it would cut a list short.',
  structuredContent: 'Clients get what the tool gives in `content`, or this as JSON text if that is empty.',
};

/**
 * Answers an `unmapped-member`. `tooWide` has the patterns, such as `**.title`, that would also match a member that
 * travels.
 */
export function settleMember(
  message: protobuf.Type,
  gap: Details<'unmapped-member'>,
  draft: Draft,
  tooWide: Set<string>,
): void {
  const { type, member, required, example, isOnlyValue, isLosable, standIn } = gap;
  const name = member.split('.').at(-1)!;
  const isIdentity = /^(client|server)Info$/.test(member);
  const value = isIdentity
    ? { name: draft.get('name'), version: '0' }
    : (standIn ?? (required || isOnlyValue ? example : undefined) ?? (isLosable ? undefined : gap.default));
  if (value === undefined) {
    const isShared = member === name && COMMON.includes(name) && !tooWide.has(`**.${name}`);
    const pattern = isShared ? `**.${name}` : `${type}.${member}`;
    return draft.set([isLosable ? 'drop' : 'refuse', pattern], NO_FIELD, CONSEQUENCES[name]);
  }
  const whole = ['messages', OF_EVERY_RESULT.includes(member) ? '*' : fullName(message)];
  const owner = draft.get(...whole, 'cases', type) ? [...whole, 'cases', type] : whole;
  if (!isLosable && !isOnlyValue)
    draft.set(
      [...owner, 'refuse', member],
      name === 'isError'
        ? 'the tool failed, and the wire has no way to say so'
        : `the wire has no field for it, so it must be ${JSON.stringify(value)}`,
    );
  const comment =
    name === 'inputSchema'
      ? question(
          `where does ${message.name} say which arguments a tool takes? Clients are told only that they are an object.`,
        )
      : 'The wire has no field for it, so the receiver is given this.';
  draft.set([...owner, 'supply', member], value, comment);
}

export function settleNarrow(
  message: protobuf.Type,
  field: protobuf.Field | undefined,
  gap: Details<'narrow-field'>,
  draft: Draft,
): void {
  const { member, wire, allowed, type } = gap;
  const isMeasure = wire === 'float' || (/^(progress|total)$/.test(member) && /fractions/.test(allowed));
  if (
    field &&
    isMeasure &&
    draft.changedBy(() => draft.extendField(field, { as: 'rounded' }, undefined, type))
  )
    return;
  // A tool with an output schema must always give structured content, so a misfit of that is refused and never dropped.
  const fate = gap.isLosable && member !== 'structuredContent' ? 'drop' : 'refuse';
  const comment = `${gap.field} is narrower than MCP. Values that fit still travel.`;
  draft.set(['messages', fullName(message), fate, member], `${wire} cannot hold ${allowed}`, comment);
}

function holdsAlarm(field: protobuf.Field): boolean {
  return [field, ...(plainMessageOf(field)?.fieldsArray ?? [])].some(({ name }) => soundsAlarming(name));
}

/** The fate of a field that carries no member of `shapes`. */
export function fateOfField(field: protobuf.Field, shapes: Shape[]): { drop: string } | { refuse: string } {
  const areAll = (test: (shape: Shape) => unknown): boolean => shapes.length > 0 && shapes.every(test);
  const isAnswer = areAll(({ name }) => /Result$|Response$| result$/.test(name));
  const isDescriptive = areAll(({ losable, name }) => losable && !name.endsWith('Meta'));
  const isAside =
    areAll(({ losable }) => losable) ||
    isBookkeeping(field.name, isAnswer) ||
    /Progress(?!Re[qs])/.test(field.parent!.name);
  return isDescriptive || (isAside && !holdsAlarm(field)) ? { drop: NO_MEMBER } : { refuse: NOT_DROPPED };
}

/**
 * The value that means success, if the field is a status enum. The draft makes it a constant, so any other fails the
 * call.
 */
export function successOf(field: protobuf.Field): string | undefined {
  const names = /^(status|code|state|outcome)$/.test(field.name)
    ? Object.keys(enumOf(field)?.values ?? {})
    : [];
  return names.find((name) => /(^|_)(OK|SUCCESS|SUCCEEDED)$/.test(name));
}
