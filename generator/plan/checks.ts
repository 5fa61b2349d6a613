import type protobuf from 'protobufjs';
import { fullName } from '../read/protos.js';
import type { Planning } from './context.js';
import type { Envelope } from './envelope.js';
import { ROUTE_KEYS } from './leaves.js';
import { checkMootKeys } from './moot-keys.js';
import { childrenOf } from './nodes.js';
import { FATES, UNKNOWN } from './rules.js';

/** The gaps of every node that `roots` reach with no `rest` and no field that takes anything above it. */
export function openGaps(planning: Planning, roots: string[]): (() => void)[] {
  const gaps: (() => void)[] = [];
  const seen = new Set<string>();
  const pending = [...roots];
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    const node = planning.nodes[name]!;
    if (seen.has(name) || (node.kind === 'record' && node.rest)) continue;
    seen.add(name);
    const children = childrenOf(node);
    const hasCatchAll =
      node.kind === 'cases' && children.some((child) => planning.nodes[child]!.kind === 'either');
    if (hasCatchAll) continue;
    gaps.push(...(planning.gaps.get(name) ?? []));
    pending.push(...children.filter((child) => !planning.dormantChildren.get(name)?.has(child)));
  }
  return gaps;
}

function checkFields(planning: Planning, message: protobuf.Type): void {
  const { rules, report, protos } = planning;
  const shapes = planning.shapes.get(message) ?? [];
  const type = [...new Set(shapes.map(({ name }) => name))].slice(0, 3).join(' or ') || 'a JSON-RPC message';
  const choices = [...new Set(shapes.flatMap(({ members }) => members.map(({ name }) => name)))];
  for (const field of message.fieldsArray) checkMootKeys(planning, field);
  for (const field of message.fieldsArray.filter((each) => !planning.employed.has(each))) {
    const fieldRule = rules.field(field);
    const { json, when, drop, refuse } = fieldRule;
    if (drop ?? refuse) continue;
    if (fieldRule.related) {
      planning.invalidField(field, 'is not a field of the envelope itself', 'remove `related`');
      continue;
    }
    const route = ROUTE_KEYS.find((key) => fieldRule[key] !== undefined);
    if (route && choices.length > 0 && !choices.includes('jsonrpc')) {
      const help = 'remove it; `json` says which member a field carries';
      report.add('invalid-value', rules.fieldPlace(field, route), {
        problem: `\`${route}\` is for a field of the envelope`,
        help,
      });
    } else if (json !== undefined && json !== '.') {
      report.add('unknown-member', rules.fieldPlace(field, 'json'), {
        type,
        name: json,
        choices,
        ...planning.nameOf(field),
      });
    } else if (when) {
      const details = {
        what: 'union arm',
        name: String(when),
        choices: shapes.map(({ name }) => name),
        ...planning.nameOf(field),
      };
      report.add('unknown-name', rules.fieldPlace(field, 'when'), details);
    } else
      report.add('unmatched-field', protos.place(field), {
        ...planning.nameOf(field),
        type,
        choices,
        shapes,
      });
  }

  const rule = rules.message(message);
  const { places } = planning.model;
  for (const name of rules.unusedKeys(rule?.cases)) {
    report.add('unknown-name', places.key(rule!.cases, name), {
      what: 'case',
      name,
      choices: shapes.map((s) => s.name),
    });
  }
  for (const layer of [rule, ...Object.values(rule?.cases ?? {})]) {
    for (const table of [layer?.supply, ...FATES.map((fate) => layer?.[fate])]) {
      for (const name of rules.unusedKeys(table)) {
        const isKnown = choices.includes(name) || name === UNKNOWN || planning.catalogue.type(name);
        if (isKnown) report.add('unused-rule', places.key(table, name), { name });
        else report.add('unknown-member', places.key(table, name), { type, name, choices });
      }
    }
  }
}

/** What can only be judged once everything is planned. */
export function checkPlanning(planning: Planning, envelopes: Envelope[], sideNodes: string[] = []): void {
  const { mapping, places } = planning.model;
  const unguarded = envelopes.filter(({ embeds }) => !embeds).map(({ node }) => node);
  for (const report of openGaps(planning, [...unguarded, ...sideNodes])) report();
  const planned = new Set(Object.values(planning.nodes).map(({ message }) => message));
  const reached = planning.protos.messages.filter(
    (each) => planning.shapes.has(each) || planned.has(fullName(each)),
  );
  const isFlawed = planning.report.errorCount > 0;
  // After an error, a message that stands for nothing is most likely a consequence of it.
  for (const message of reached.filter((each) => planning.shapes.has(each) || !isFlawed)) {
    if (!message.fullName.startsWith('.google.protobuf.') || planning.shapes.has(message))
      checkFields(planning, message);
  }
  const everywhere = mapping.messages?.['*'];
  for (const table of [
    mapping.drop,
    mapping.refuse,
    everywhere?.fields,
    everywhere?.supply,
    everywhere?.drop,
    everywhere?.refuse,
  ]) {
    for (const name of planning.rules.unusedKeys(table))
      planning.report.add('unused-rule', places.key(table, name), { name });
  }
}
