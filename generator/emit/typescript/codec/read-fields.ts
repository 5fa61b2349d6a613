import { skipsZero, wireTypesOf } from '../../../ir/codec-queries.js';
import type { Carrier, Constant, MemberPlan, Node, WireField, WireOnly } from '../../../ir/nodes.js';
import { WireType } from '../../../ir/protobuf.js';
import { access, block, indent, literal, when, type Lines } from '../code.js';
import { codeFor, fieldNumber, readCall } from './expressions.js';

/** The table of each message's field numbers, for a mapping that skips unknown fields. */
export const KNOWN_FIELDS = 'KNOWN_FIELDS';

/** One clause of a reader's `switch`: what to do when `field` comes. */
export interface ReadStep {
  field: WireField;
  /** The field's own wire type by default. */
  wireTypes?: number[];
  lines: Lines;
}

export function collectionType({ collect }: Carrier): string {
  return collect === 'map' ? 'JsonObject | undefined' : 'unknown[] | undefined';
}

/** After the loop: moves the `items` that a repeated field has gathered into `target`, which other fields may also set. */
export function takeCollection({ collect }: Carrier, items: string, target: string): Lines {
  const whole = collect === 'one-or-many' ? `${items}.length === 1 ? ${items}[0] : ${items}` : items;
  return when(`${items} !== undefined`, `${target} = r.sole(${target}, ${whole});`);
}

/** Reads a field into the variable `target`. `member` is absent where the field holds the whole value. */
export function readCarrier(carrier: Carrier, target: string, member?: MemberPlan): ReadStep[] {
  const { field, item, collect, itemWireType, skipsNewKinds } = carrier;
  const readWith = (reader: string): string =>
    member?.unknownValue ? readCall(item, reader).replace('.enum(', '.openEnum(') : readCall(item, reader);
  const step = (wireType: number, lines: Lines): ReadStep => ({ field, wireTypes: [wireType], lines });
  const read = readWith('r');
  const entryValueTag = 2 * 8 + itemWireType;
  if (collect === 'map')
    return [step(WireType.delimited, [`r.entry((${target} ??= {}), ${entryValueTag}, () => ${read});`])];
  if (collect) {
    const isKnown =
      skipsNewKinds && `!r.skipsNewKind(${literal(skipsNewKinds)}, ${access(KNOWN_FIELDS, skipsNewKinds)}!)`;
    const next = item.as === 'enum' ? `r.need(${read}, 'a list item')` : read;
    const one = step(itemWireType, when(isKnown, `(${target} ??= []).push(${next});`));
    // A reader takes numbers packed or not, whichever the schema says.
    const packed = step(
      WireType.delimited,
      when('r.nonZero(undefined)', `r.packed((${target} ??= []), () => ${read});`),
    );
    return itemWireType === WireType.delimited ? [one] : [one, packed];
  }
  if (skipsZero(carrier, member))
    return [step(itemWireType, when(`r.nonZero(${target})`, `${target} = ${read};`))];
  return [step(itemWireType, [`${target} = ${readWith(`r.once(${target})`)};`])];
}

/** Checks a field that always holds the same value. It carries no member, so a frame may leave it unset. */
export function readConstant(constant: Constant, seen: string): ReadStep {
  const { field, value, item } = constant;
  const read = readCall(item, field.presence ? `r.once(${seen})` : 'r');
  const check = `${seen} = r.expect(${read}, ${codeFor(constant, value)});`;
  return { field, lines: when(field.presence ? undefined : `r.nonZero(${seen})`, check) };
}

/** Skips, drops or refuses a field of `message` that carries no member. */
export function readWireOnly(message: string, { field, fate, reason, writes }: WireOnly): ReadStep {
  if (writes !== undefined) return { field, lines: ['r.skip();'] };
  const act =
    fate === 'drop'
      ? `r.drop(${literal(message)}, ${literal(reason)});`
      : `r.forbid(${literal(`${message}.${field.name.split('.').at(-1)}`)}, ${literal(reason)});`;
  const lines = field.presence || field.cardinality ? [act] : when('r.nonZero(undefined)', act);
  return { field, wireTypes: wireTypesOf(field), lines };
}

/** The loop over the fields of the message that `holder` names. */
export function readLoop(steps: ReadStep[], holder: Pick<Node, 'message'>, skipsUnknown: boolean): Lines {
  const message = codeFor(holder, holder.message);
  const stray = `r.stray(${message}${skipsUnknown ? `, ${KNOWN_FIELDS}[${message}]` : ''});`;
  if (steps.length === 0) return block('while (r.more())', ['r.tag();', stray]);
  const clauses = steps
    .toSorted((a, b) => fieldNumber(a.field) - fieldNumber(b.field))
    .flatMap(({ field, wireTypes = [field.wireType], lines }) => {
      const number = fieldNumber(field);
      const label = (wireType: number): string =>
        'parameter' in field
          ? `case ${field.parameter} * 8 + ${wireType}:`
          : `case ${number * 8 + wireType}: // ${field.name} = ${number}`;
      const ends = lines[0]!.startsWith('r.forbid') ? [`return ${lines[0]}`] : [...lines, 'break;'];
      return [...wireTypes.map(label), ...indent(ends)];
    });
  return block('while (r.more())', block('switch (r.tag())', [...clauses, 'default:', `  ${stray}`]));
}
