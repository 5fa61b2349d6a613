// Finds the member that a field carries, from the path in its `json` rule or from its name.

import type protobuf from 'protobufjs';
import type { Member, Shape } from '../../../../runtime/mcp/catalogue/types.js';
import type { FieldRule } from '../../../../spec/mapping.js';
import { mergedShape } from './arms.js';
import { oneofOf, plainName } from '../fields.js';

/** A path to a member. Each step has a name, and the member's definition if MCP has one. */
export type MemberPath = { name: string; member?: Member }[];

/** A path as it is written in rules. */
export function spellPath(names: string[]): string {
  return names.join('.');
}

/**
 * Follows a path with dots. A name that MCP defines may hold dots as they are; in any other, `\.` is a dot.
 * Undefined if the path leaves what the shape allows.
 */
export function followPath(shape: Shape, text: string, isExtension: boolean): MemberPath | undefined {
  const member = shape.members.find(({ name }) => text === name || text.startsWith(`${name}.`));
  const spelt = member?.name ?? /^(?:\\.|[^.])+/.exec(text)?.[0];
  if (spelt === undefined || spelt === '__proto__' || (!member && !isExtension && !shape.open))
    return undefined;
  const step = { name: member?.name ?? spelt.replace(/\\(.)/g, '$1'), member };
  if (spelt === text) return [step];
  const inner = mergedShape(member?.type ?? { kind: 'object' });
  const deeper = inner && followPath(inner, text.slice(spelt.length + 1), isExtension);
  return deeper && [step, ...deeper];
}

/** The member that a field carries: the one that its rule names, or that has its name or its oneof's. */
export function pathOfField(shape: Shape, field: protobuf.Field, rule: FieldRule): MemberPath | undefined {
  const { members } = shape;
  if (rule.json !== undefined) {
    // In a response that is the result itself, a path may still start from the whole message.
    const isResult =
      shape.name.endsWith('Result') && !members.some(({ name }) => name === 'result') && !rule.extension;
    return followPath(
      shape,
      isResult ? rule.json.replace(/^result\./, '') : rule.json,
      rule.extension === true,
    );
  }
  const called = (name: string | undefined): Member | undefined =>
    name === undefined ? undefined : members.find((each) => plainName(each.name) === plainName(name));
  // In `oneof result { … Error error }`, the field `error` carries the member `error`, and not `result`.
  const oneof = field.name === 'error' && called('jsonrpc') ? undefined : oneofOf(field);
  const member =
    members.find(({ name }) => name === field.jsonName) ?? called(field.jsonName) ?? called(oneof?.name);
  if (member) return [{ name: member.name, member }];
  return rule.extension ? [{ name: field.jsonName }] : undefined;
}
