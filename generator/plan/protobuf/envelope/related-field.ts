// Plans the field of an envelope that says which request a message is about (`related: id`).

import type protobuf from 'protobufjs';
import { INTEGERS } from '../../../../runtime/codec/protobuf/scalars.js';
import { CANCELLED } from '../../../../runtime/mcp/message.js';
import { memberFate } from '../../../ir/member-fate.js';
import type { Planning } from '../context.js';
import type { CasesNode, RelatedField, WireTest } from '../../../ir/nodes.js';
import type { IntegerType } from '../../../../spec/wire/protobuf.js';
import { isSingular, oneofOf } from '../fields.js';
import { ownFields } from '../match/mapped-fields.js';

export function testsField(test: WireTest, number: number): boolean {
  return 'of' in test ? test.of.some((each) => testsField(each, number)) : test.field.path[0] === number;
}

export function planRelatedField(
  planning: Planning,
  message: protobuf.Type,
  { cases }: CasesNode,
): RelatedField | undefined {
  const [mapped, second] = ownFields(planning, message).filter(({ rule }) => rule.related);
  if (!mapped) return undefined;
  const { field, rule, wire } = mapped;
  planning.usedFields.add(field);
  if (second) planning.invalidField(second.field, `is a second related id, beside ${field.name}`, 'keep one');
  if (!isSingular(field) || oneofOf(field) || !(field.type === 'string' || field.type in INTEGERS))
    planning.invalidField(field, 'cannot hold a related id', 'use a string or an integer, outside any oneof');
  else if (cases.some((each) => testsField(each.wire, field.id)))
    planning.invalidField(
      field,
      'tells requests from notifications, so a notification cannot set it',
      'remove `related`',
    );
  const cancellations = cases
    .map(({ node }) => node)
    .filter((node) => planning.nodes[node]!.type.startsWith(CANCELLED));
  const lacksField =
    cancellations.length > 0 &&
    memberFate(planning.nodes, cancellations, ['params', 'requestId']) !== 'carried';
  return {
    field: wire,
    namesCancelled: lacksField || undefined,
    item:
      field.type === 'string'
        ? { as: rule.as === 'decimal' ? 'decimal' : 'string' }
        : { as: 'integer', type: field.type as IntegerType },
    isOnlyInNotifications: rule.json === 'id' || undefined,
  };
}
