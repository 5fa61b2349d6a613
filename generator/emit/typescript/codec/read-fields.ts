import type { Carrier, Constant, MemberPlan, Node, WireField, WireOnly } from '../../../ir/nodes.js';
import { WireType } from '../../../ir/protobuf.js';
import { access, block, indent, literal, when, type Lines } from '../code.js';
import { fieldNumber, readCall, tagOf } from './expressions.js';

/** The table of each message's field numbers, for a mapping that skips unknown fields. */
export const KNOWN_FIELDS = 'KNOWN_FIELDS';

/** What to do at each of some tags. */
export interface ReadStep {
  field: WireField;
  tags: number[];
  lines: Lines;
}

export function collectionType({ collect }: Carrier): string {
  return collect === 'map' ? 'JsonObject | undefined' : 'unknown[] | undefined';
}

/** Reads a field into `target`. `member` is the one that it carries, if it does not hold a whole value. */
export function readCarrier(carrier: Carrier, target: string, member?: MemberPlan): ReadStep[] {
  const { field, item, collect, itemWireType, skipsNewKinds } = carrier;
  const emptyIsAbsent = carrier.emptyIsAbsent || (member?.selects && !member.required);
  const readWith = (reader: string): string =>
    member?.unknownValue ? readCall(item, reader).replace('.enum(', '.openEnum(') : readCall(item, reader);
  const step = (wireType: number, lines: Lines): ReadStep => ({
    field,
    tags: [tagOf(field, wireType)],
    lines,
  });
  const read = readWith('r');
  const entryValueTag = 2 * 8 + itemWireType;
  if (collect === 'map')
    return [step(WireType.delimited, [`r.entry((${target} ??= {}), ${entryValueTag}, () => ${read});`])];
  if (collect) {
    const isKnown =
      skipsNewKinds && `!r.skipsNewKind(${literal(skipsNewKinds)}, ${access(KNOWN_FIELDS, skipsNewKinds)})`;
    const one = step(
      itemWireType,
      when(
        isKnown,
        `(${target} ??= []).push(${item.as === 'enum' ? `r.need(${read}, 'a list item')` : read});`,
      ),
    );
    // A reader takes numbers packed or not, whichever the schema says.
    const packed = step(
      WireType.delimited,
      when('r.nonZero(undefined)', `r.packed((${target} ??= []), () => ${read});`),
    );
    return itemWireType === WireType.delimited ? [one] : [one, packed];
  }
  if (field.presence && !emptyIsAbsent)
    return [step(itemWireType, [`${target} = ${readWith(`r.once(${target})`)};`])];
  return [step(itemWireType, when(`r.nonZero(${target})`, `${target} = ${read};`))];
}

/** A field that always holds the same. One that is unset is taken, as it carries no member. */
export function readConstant({ field, value, item }: Constant, seen: string): ReadStep {
  const read = readCall(item, field.presence ? `r.once(${seen})` : 'r');
  const check = `${seen} = r.expect(${read}, ${literal(value)});`;
  return {
    field,
    tags: [tagOf(field)],
    lines: when(field.presence ? undefined : `r.nonZero(${seen})`, check),
  };
}

export function readWireOnly(message: string, { field, fate, reason, writes }: WireOnly): ReadStep {
  if (writes !== undefined) return { field, tags: [tagOf(field)], lines: ['r.skip();'] };
  const act =
    fate === 'drop'
      ? `r.drop(${literal(message)}, ${literal(reason)});`
      : `r.forbid(${literal(`${message}.${field.name.split('.').at(-1)}`)}, ${literal(reason)});`;
  const isList = field.cardinality === 'list';
  // Without the item's wire type at hand, a list is taken in any.
  const { varint, fixed64, fixed32 } = WireType;
  const tags = [field.wireType, ...(isList ? [varint, fixed64, fixed32] : [])].map((each) =>
    tagOf(field, each),
  );
  return {
    field,
    tags,
    lines: field.presence || field.cardinality ? [act] : when('r.nonZero(undefined)', act),
  };
}

export function readLoop(
  steps: ReadStep[],
  { message }: Pick<Node, 'message'>,
  skipsUnknown: boolean,
): Lines {
  const known = skipsUnknown ? `, ${access(KNOWN_FIELDS, message)}` : '';
  const stray = `r.stray(${literal(message)}${known});`;
  if (steps.length === 0) return block('while (r.more())', ['r.tag();', stray]);
  const cases = steps
    .toSorted((a, b) => fieldNumber(a.field) - fieldNumber(b.field))
    .flatMap(({ field, tags, lines }) => {
      const labels = tags.map(
        (tag, index) =>
          `case ${tag}:${index === tags.length - 1 ? ` // ${field.name} = ${fieldNumber(field)}` : ''}`,
      );
      const ends = lines[0]!.startsWith('r.forbid') ? [`return ${lines[0]}`] : [...lines, 'break;'];
      return [...labels, ...indent(ends)];
    });
  return block('while (r.more())', block('switch (r.tag())', [...cases, 'default:', `  ${stray}`]));
}
