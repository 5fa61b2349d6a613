// Reports each rule for a message, field, member or enum that does nothing, since its author relies on it in vain.

import type protobuf from 'protobufjs';
import type { CaseRule } from '../../../spec/mapping.js';
import { suggest } from '../../diagnostics/suggest.js';
import { recordsOf } from '../../ir/nodes.js';
import { addTo, own } from '../../read/collections.js';
import type { Planning } from '../protobuf/context.js';
import { checkFieldEffects, checkRivalKeys } from './fields.js';
import { checkMemberEffects, checkUnusedMembers } from './members.js';
import { checkNamesakes, namesakesOf } from './namesakes.js';
import { checkPatterns } from './patterns.js';
import { layersOf, Uses, type Layer } from './uses.js';

function holdsBack(rule: CaseRule): boolean {
  return [rule, ...Object.values(rule.fields ?? {})].some((each) => each.drop ?? each.refuse);
}

/** Reports an entry of `cases` for a type that the message never stands for, and then returns false. */
function checkCase(planning: Planning, { path, message, type }: Layer): boolean {
  const { rules, shapes, nodes, report, reporter } = planning;
  if (type === undefined) return true;
  const types = (): string[] =>
    message
      ? (shapes.get(message) ?? []).map(({ name }) => name)
      : recordsOf(nodes).flatMap(({ bare, type }) => (bare ? [] : type));
  const isUsed = message
    ? !rules.unusedKeys(rules.message(message)!.cases).includes(type)
    : types().includes(type);
  if (!isUsed)
    report.add('unknown-name', reporter.place(path), {
      what: 'case',
      name: type,
      choices: [...new Set(types())],
    });
  return isUsed;
}

/**
 * `reached` has the messages that the wire uses. After an error, parts of the mapping are unplanned, so only the rules
 * that are certain to do nothing are reported.
 */
export function checkUnusedRules(planning: Planning, reached: protobuf.Type[]): void {
  const { mapping, report, reporter, rules } = planning;
  const isFlawed = report.errorCount > 0;
  const uses = new Uses(planning);
  const namesakes = isFlawed ? [] : namesakesOf(planning, uses);
  const isReached = new Set(reached);
  const byName = new Map<string, protobuf.Field[]>();
  for (const field of reached.flatMap(({ fieldsArray }) => fieldsArray)) addTo(byName, field.name, field);

  const layers = layersOf(planning).filter((layer) => {
    const { rule, path, message } = layer;
    if (!message || isReached.has(message)) return checkCase(planning, layer);
    const at = path.slice(0, 2);
    if (!isFlawed && (holdsBack(rule) || !reporter.isShared(at)))
      reporter.unused(
        at,
        `no field or RPC that the mapping uses leads to ${message.name}: move its rules to the message that travels, or remove them. For a type that only travels as JSON, write a pattern under the top-level \`refuse\` or \`drop\``,
      );
    return false;
  });
  for (const layer of layers) {
    const { message, type } = layer;
    checkUnusedMembers(planning, layer, uses.members);
    for (const [name, rule] of Object.entries(layer.rule.fields ?? {})) {
      const path = [...layer.path, 'fields', name];
      const fields = message ? [own(message.fields, name) ?? []].flat() : (byName.get(name) ?? []);
      const mayHaveNamesake =
        isFlawed || reporter.isShared(path) || namesakes.some(({ field }) => fields.includes(field));
      const subject = { rule, path, fields, mayHaveNamesake };
      if (fields.length === 0) {
        // Under a message's own name, read/names.ts has already reported an unknown field.
        if (!message)
          reporter.unused(path, `no message in use has such a field: ${suggest(name, [...byName.keys()])}`);
      } else if (!checkRivalKeys(planning, subject) && !isFlawed) {
        const jobs = fields
          .flatMap((field) => uses.of(field))
          .filter((use) => (type ?? use.type) === use.type);
        // An annotation in a shared proto may be for a job that the field has in another mapping.
        const isForOthers = !rule.drop && !rule.refuse && reporter.isShared(path);
        if (!isForOthers) checkFieldEffects(planning, subject, jobs);
      }
    }
  }
  checkPatterns(planning);
  if (isFlawed) return;
  checkNamesakes(planning, namesakes);
  checkMemberEffects(planning, layers, uses.members);
  for (const name of rules.unusedKeys(mapping.enums))
    if (!reporter.isShared(['enums', name]))
      reporter.unused(
        ['enums', name],
        name === '*'
          ? 'a table is for one enum: write its name'
          : 'no field that carries a member has this enum: remove its table',
      );
}
