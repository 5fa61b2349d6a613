// Reports the gaps that have no fallback, and the fields that carry nothing, once every node is planned.

import type protobuf from 'protobufjs';
import { fullName } from '../../../read/protos.js';
import type { Planning } from '../context.js';
import type { PlannedEnvelope } from '../envelope/index.js';
import { ROUTE_KEYS } from '../match/mapped-fields.js';
import { childrenOf } from '../../../ir/nodes.js';
import { describeShapes } from '../match/arms.js';

/**
 * The gaps of the nodes that `roots` lead to. The search stops at a node with a `rest` or a field for the whole value
 * as JSON, since that takes whatever the nodes below it cannot.
 */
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
  const { rules, report } = planning;
  const shapes = planning.shapes.get(message) ?? [];
  const { type, choices } = describeShapes(shapes);
  for (const field of message.fieldsArray.filter((each) => !planning.usedFields.has(each))) {
    const fieldRule = rules.field(field);
    const { json, when, drop, refuse } = fieldRule;
    if (drop ?? refuse) continue;
    if (fieldRule.related) {
      planning.invalidField(field, 'is not a field of the envelope itself', 'remove `related`');
      continue;
    }
    const subject = planning.nameOf(field);
    const route = ROUTE_KEYS.find((key) => fieldRule[key] !== undefined);
    if (route && choices.length > 0 && !choices.includes('jsonrpc')) {
      const help = 'remove it; `json` says which member a field carries';
      report.invalid(rules.fieldPlace(field, route), `\`${route}\` is for a field of the envelope`, help);
    } else if (json !== undefined && json !== '.') {
      report.add('unknown-member', rules.fieldPlace(field, 'json'), {
        type,
        name: json,
        choices,
        ...subject,
      });
    } else if (when) {
      const details = { what: 'union arm', name: String(when), choices: shapes.map(({ name }) => name) };
      report.add('unknown-name', rules.fieldPlace(field, 'when'), { ...details, ...subject });
    } else planning.reportField('unmatched-field', field, { type, choices, shapes });
  }
}

/** Returns the messages that the wire uses. */
export function checkPlanning(
  planning: Planning,
  envelopes: PlannedEnvelope[],
  sideNodes: string[] = [],
): protobuf.Type[] {
  const unguarded = envelopes.filter(({ embeds }) => !embeds).map(({ node }) => node);
  for (const report of openGaps(planning, [...unguarded, ...sideNodes])) report();
  const planned = new Set(Object.values(planning.nodes).map(({ message }) => message));
  const reached = planning.protos.messages.filter(
    (each) => planning.shapes.has(each) || planned.has(fullName(each)),
  );
  const isFlawed = planning.report.errorCount > 0;
  // After an error, a message may have no shape only because planning stopped short, so its fields are not checked.
  const checked = reached.filter(
    (each) => planning.shapes.has(each) || (!isFlawed && !each.fullName.startsWith('.google.protobuf.')),
  );
  for (const message of checked) checkFields(planning, message);
  return reached;
}
