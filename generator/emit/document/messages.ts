import { mustBeOnWire } from '../../ir/codec-queries.js';
import {
  membersOf,
  type Carrier,
  type ExcludedArm,
  type MemberPlan,
  type Node,
  type RecordNode,
  type WireField,
  type WireOnly,
} from '../../ir/nodes.js';
import { code, json, sentences, series, table, text } from './markdown.js';
import { carried, fieldName, guardPhrase, nodeLink, rulePhrase, wirePhrase } from './phrases.js';

export const FIELD_COLUMNS = ['Member', 'Field', 'Type', 'As', 'Notes'];

function zeroNote(member: MemberPlan): string | undefined {
  const { zero, selects, required, carriers, flag, absentAs, neverEmpty } = member;
  if (selects) {
    if (required) return undefined;
    const empty = flag
      ? `With ${fieldName(flag)} true, it is \`{}\`.`
      : zero === 'absent'
        ? '`{}` **arrives as absent**.'
        : zero && '`{}` does not fit.';
    return sentences(
      'Always set; empty means absent.',
      empty,
      neverEmpty && 'Absent does not fit, as the message has required fields.',
    );
  }
  const value = json(carriers.find((carrier) => carrier.zero !== undefined)?.zero ?? '');
  const absent = absentAs !== undefined && `Absent **is sent as ${json(absentAs)}**.`;
  if (!zero) return absent || undefined;
  if (zero === 'exact') return `${value} does not fit.`;
  if (zero === 'absent') return sentences(`${value} **arrives as absent**.`, absent);
  return sentences(`Unset is ${value}.`, required ? 'Needed.' : absent || `Absent **is sent as ${value}**.`);
}

function memberNotes(member: MemberPlan, hasField: boolean): string {
  const { supply, rule } = member;
  return sentences(
    member.orImplied
      ? 'If unset, it is given by the call.'
      : mustBeOnWire(member)
        ? sentences(
            'Needed, in its field.',
            member.zero && zeroNote({ ...member, selects: false })?.replace(' Needed.', ''),
          )
        : zeroNote(member),
    member.rounded && `A number **is sent as the nearest ${member.rounded}**.`,
    member.unknownValue &&
      'If it holds an enum number that the table lacks, the whole member **is dropped**.',
    member.carriers.some(({ skipsNewKinds }) => skipsNewKinds) &&
      'An item that has only fields that the schema lacks **is dropped**.',
    supply &&
      `${hasField ? 'If unset, it' : 'Not sent. It'} **arrives as ${json(supply.value)}**${supply.revisions ? ` in ${series(supply.revisions)}, and as absent in others` : ''}.`,
    rule &&
      `${hasField ? 'What does not fit is' : supply ? 'Any other value is' : 'It is'} ${rulePhrase(rule)}`,
    ...member.excluded.map(excludedNote),
  );
}

function excludedNote({ arm, guard, ...rule }: ExcludedArm): string {
  return `${text(arm)} (${guardPhrase(guard) || 'any object'}) is ${rulePhrase(rule)}`;
}

function wireOnlyNote({ writes, ...rule }: WireOnly): string {
  return writes === undefined
    ? `Never written. If set, ${rulePhrase(rule)}`
    : `Written as ${json(writes)}, and ignored when read: ${text(rule.reason)}.`;
}

function fieldCells(field: WireField, conversion = ''): string[] {
  return [fieldName(field), code(field.type), conversion];
}

function carrierCells(carrier: Carrier): string[] {
  return fieldCells(carrier.field, carried(carrier));
}

function guardNote({ guard }: Carrier): string | undefined {
  return guard && `If ${guardPhrase(guard)}.`;
}

function memberRows(member: MemberPlan, path: string[], node: RecordNode, isCase: boolean): string[][] {
  const { carriers, flag, scope, constant, implied } = member;
  const name = code(path.join('.'));
  if (constant !== undefined) return [];
  if (implied) return [[name, '', '', '', 'Given by the call.']];
  if (scope?.others) {
    const notes =
      'Holds each member that is not listed below, or does not fit its field; an object with no members is empty here. A reader takes a listed member from here too, and two values for it are malformed.';
    return [[name, ...carrierCells(scope.others), notes]];
  }
  if (scope) {
    const unseen = `There if any of its members is on the wire; otherwise ${scope.emptyIsLost ? 'it **arrives as absent**' : 'the whole object does not fit'}.`;
    const notes = sentences(
      flag ? 'True if the object is there.' : member.required ? 'Needed; always there.' : unseen,
      scope.unknown && `Its other members are ${rulePhrase(scope.unknown)}`,
    );
    return [[name, flag ? fieldName(flag) : '', flag ? code(flag.type) : '', 'object', notes]];
  }
  const unplaced = node.rest ? 'In `rest`.' : 'No field: it does not fit.';
  if (carriers.length === 0) return [[name, '', '', '', memberNotes(member, false) || unplaced]];
  return carriers.map((carrier, index) => {
    const notes = sentences(
      guardNote(carrier),
      index === carriers.length - 1 && memberNotes(member, true),
      !(isCase && member.name === 'id') && text(carrier.field.comment?.replace(/^JSON text\./, '')),
    );
    return [name, ...carrierCells(carrier), notes];
  });
}

/** A record's table, and what else has to be said of it. With `isCase`, what every envelope shares is left out. */
export function describeRecord(node: RecordNode, isCase = false): { rows: string[][]; notes: string } {
  const members = membersOf(node.scope);
  const constants = members.filter(
    ({ member }) => member.constant !== undefined && !(isCase && ['jsonrpc', 'method'].includes(member.name)),
  );
  const rows = [
    ...members.flatMap(({ member, path }) => memberRows(member, path, node, isCase)),
    ...node.constants.map(({ field, value }) => [
      '',
      ...fieldCells(field),
      sentences(`Always ${json(value)}.`, text(field.comment)),
    ]),
    ...node.wireOnly.map((each) => ['', ...fieldCells(each.field), wireOnlyNote(each)]),
    ...(node.rest ? [['all others', ...fieldCells(node.rest, 'rest'), text(node.rest.comment)]] : []),
  ];
  const always = node.groups.filter((group) => group.always).map(({ field }) => code(field.name));
  const notes = sentences(
    ...constants.map(({ member, path }) => `${code(path.join('.'))} is always ${json(member.constant)}.`),
    always.length > 0 && `${series(always)} is set even if empty.`,
    node.scope.unknown && `Other members are ${rulePhrase(node.scope.unknown)}`,
  );
  return { rows, notes };
}

/** The section for one node, as paragraphs. */
export function describeNode(node: Node): string[] {
  const opening = (how: string): string =>
    sentences(
      `${code(node.message)}${node.message.endsWith(`.${node.type}`) ? '' : ` stands for ${text(node.type)}`}${how}`,
      text(node.comment),
    );
  if (node.kind === 'record') {
    const { rows, notes } = describeRecord(node);
    return [opening('.'), table(FIELD_COLUMNS, rows), notes];
  }
  const excluded = sentences(...node.excluded.map(excludedNote));
  if (node.kind === 'cases') {
    const rows = node.readOrder.map((index) => {
      const { guard, wire, node: name } = node.cases[index]!;
      return [wirePhrase(wire), guardPhrase(guard) || 'anything else', nodeLink(name)];
    });
    const header = ['On the wire', 'In JSON', 'Read as'];
    return [opening(', in one of these cases.'), table(header, rows), excluded];
  }
  const fallback = node.carriers[node.defaultCarrier ?? -1];
  const rows = [
    ...node.carriers.map((carrier) => {
      const zero =
        carrier.zero !== undefined &&
        (carrier === fallback
          ? `With no field set, the value is ${json(carrier.zero)}.`
          : `${json(carrier.zero)} does not fit.`);
      return [...carrierCells(carrier), sentences(guardNote(carrier), zero, text(carrier.field.comment))];
    }),
    ...(node.constants ?? []).map(({ field, value }) => [...fieldCells(field), `Always ${json(value)}.`]),
    ...node.wireOnly.map((each) => [...fieldCells(each.field), wireOnlyNote(each)]),
  ];
  return [opening(': one field holds the whole value.'), table(FIELD_COLUMNS.slice(1), rows), excluded];
}
