// Plans a *bare* response, which is the result itself and not an envelope. It may be one part of a streamed result, and
// may have *side fields* that carry a notification or an error.

import type protobuf from 'protobufjs';
import { armsOf, type Method, type Shape, type Type } from '../../../runtime/mcp/catalogue/types.js';
import type { MethodRule } from '../../../spec/mapping.js';
import type { RpcPlan, SideFieldsPlan } from '../../ir/calls.js';
import { memberFate } from '../../ir/member-fate.js';
import { guardedArms, type ShapeArm } from '../protobuf/match/arms.js';
import type { Planning } from '../protobuf/context.js';
import { isEnvelope, planBare, type PlannedEnvelope } from '../protobuf/envelope/index.js';
import { isCatchAll, fieldsInRecord, type RecordTarget } from '../protobuf/match/mapped-fields.js';
import {
  combine,
  isSet,
  nodesIn,
  valueFields,
  type Node,
  type RecordNode,
  type WireField,
  type WireTest,
} from '../../ir/nodes.js';
import { pathOfField } from '../protobuf/match/paths.js';
import { planRecord } from '../protobuf/fit/record.js';
import { fieldChains, findRoutes, routeTargets } from '../protobuf/envelope/routes.js';
import { describeField, messageOf, plainName } from '../protobuf/fields.js';

type ResponsePlan = Pick<RpcPlan, 'sideFields' | 'holdsResult' | 'ignorable' | 'join' | 'each'>;

function wireOf(chain: protobuf.Field[]): WireField {
  return chain.reduce<WireField | undefined>((parent, field) => describeField(field, parent), undefined)!;
}

/** Whether the members of the result have fields in the response itself, and none holds a whole result or message. */
export function isBareResponse(planning: Planning, message: protobuf.Type): boolean {
  if (!isEnvelope(planning, message)) return true;
  return fieldChains(planning, message).every((chain) => {
    const field = chain.at(-1)!;
    const rule = planning.rules.field(field);
    if (rule.notification ?? rule.drop ?? rule.refuse) return true;
    const names = [rule.json ?? field.name, rule.json ?? field.partOf?.name ?? ''].map(plainName);
    const isWhole = names.some((name) => ['result', 'id', 'method'].includes(name));
    return !isWhole && !rule.result && !rule.request && !rule.when && !isCatchAll(field, rule);
  });
}

function planSideFields(planning: Planning, rpc: protobuf.Method): SideFieldsPlan[] {
  const message = rpc.resolvedResponseType!;
  const union = guardedArms(planning.catalogue.type('Message')!) as ShapeArm[];
  const planned = (preferredName: string, target: RecordTarget): string =>
    planning.once(
      JSON.stringify([message.fullName, 'side', target.arm.type.name]),
      [`${message.name}_${preferredName}`],
      (name) => planRecord(planning, name, message, { ...target, impliesId: true, isOnlyRoute: true }),
    );
  const sides = findRoutes(planning, message).flatMap((route) =>
    routeTargets(planning, route, union).map((target): SideFieldsPlan => {
      const field = wireOf(route);
      return {
        carries: target.methods![0]!.name,
        fields: [field],
        test: isSet(field),
        node: planned(route.at(-1)!.name, target),
      };
    }),
  );
  const chains = fieldChains(planning, message).filter((chain) =>
    /^error(\.|$)/.test(planning.rules.field(chain.at(-1)!).json ?? ''),
  );
  if (chains.length === 0) return sides;
  const arm = union.find(({ type }) => type.name === 'ErrorResponse')!;
  const fields = chains.map(wireOf);
  for (const chain of chains) planning.sideFields.add(chain.at(-1)!);
  const node = planned('error', { arm, union: [arm], route: chains.flat() });
  const status = chains.find((chain) => messageOf(chain.at(-1)!)?.fullName === '.google.rpc.Status');
  // A code of zero, like an empty message or text, is how a peer says that there is no error.
  const code = status
    ? [...status, messageOf(status.at(-1)!)!.fields.code!]
    : chains.find((chain) => planning.rules.field(chain.at(-1)!).json === 'error.code');
  const test = combine(
    'any',
    (code ? [wireOf(code)] : fields).map((field) =>
      field.oneof ? isSet(field) : { test: 'nonZero', field },
    ),
  );
  return [...sides, { carries: 'error', fields, test, node, isStatus: status && true }];
}

/** The fields that hold some of the node's value, through all of its cases. Dropped fields and constants hold none. */
function tellingFields(nodes: Record<string, Node>, name: string): WireField[] {
  const node = nodes[name]!;
  return node.kind === 'cases'
    ? node.cases.flatMap((each) => tellingFields(nodes, each.node))
    : valueFields(node);
}

function holdsResult({ nodes }: Planning, bare: string): WireTest | undefined {
  const { carriers } = (nodes[bare] as RecordNode).scope.members.find(({ name }) => name === 'result')!;
  const fields = nodesIn(carriers).flatMap((name) => tellingFields(nodes, name));
  const distinct = [...new Map(fields.map((field) => [field.name, field])).values()];
  return distinct.length > 0 ? combine('any', distinct.map(isSet)) : undefined;
}

/** For `each`: a copy of the method in whose result that list is one optional item. Undefined after a diagnostic. */
function withOneItem(planning: Planning, method: Method, rule: MethodRule): Method | undefined {
  const arms = armsOf(method.result!);
  const plain = arms.at(-1) as Shape;
  const lists = (plain.members ?? []).filter(({ type }) => type.kind === 'array');
  const list = lists.find(({ name }) => name === rule.each);
  if (!list) {
    const details = {
      what: `list in ${plain.name} named`,
      name: rule.each!,
      choices: lists.map(({ name }) => name),
    };
    planning.report.add('unknown-name', planning.places.value(rule, 'each'), details);
    return undefined;
  }
  const item = { ...list, type: (list.type as { items: Type }).items, required: false, needed: false };
  const part: Shape = { ...plain, members: plain.members.map((member) => (member === list ? item : member)) };
  return {
    ...method,
    result: arms.length > 1 ? { kind: 'union', arms: [...arms.slice(0, -1), part] } : part,
  };
}

/** For `each`: whether the response is the item itself, rather than a message with a field for the item. */
function isItemItself(planning: Planning, message: protobuf.Type, part: Shape, list: string): boolean {
  const arm = { type: part };
  return !fieldsInRecord(planning, message, { arm, union: [arm] }).some(
    ({ field, rule }) => pathOfField(part, field, rule)?.[0]?.name === list,
  );
}

export function planBareResponse(
  planning: Planning,
  rpc: protobuf.Method,
  method: Method,
  rule: MethodRule,
): ResponsePlan & { envelope: PlannedEnvelope } {
  const { each } = rule;
  const join = rule.join ?? (each !== undefined && rpc.responseStream ? 'append' : undefined);
  const ofItems = each === undefined ? undefined : withOneItem(planning, method, rule);
  const part = ofItems && (armsOf(ofItems.result!).at(-1) as Shape);
  if (part && isItemItself(planning, rpc.resolvedResponseType!, part, each!))
    return { envelope: planBare(planning, rpc, 'result', { ...method, result: part }, each), join, each };

  const sideFields = planSideFields(planning, rpc);
  const envelope = planBare(planning, rpc, 'result', ofItems ?? method);
  const error = sideFields.find(({ carries }) => carries === 'error');
  const isText = error?.fields.every(({ type }) => type.endsWith('string'));
  if (isText && memberFate(planning.nodes, [envelope.node], ['result', 'isError']) === 'carried')
    error!.isToolText = true;
  for (const { carries, node } of sideFields.filter((side) => side.carries !== 'error'))
    envelope.typed.notification.set(carries, [node]);
  return {
    envelope,
    sideFields: sideFields.length > 0 ? sideFields : undefined,
    holdsResult:
      rpc.responseStream || sideFields.length > 0 ? holdsResult(planning, envelope.node) : undefined,
    join,
    each,
  };
}

/** The fields of an envelope that are dropped, such as a heartbeat's. */
export function ignorableFields(planning: Planning, message: protobuf.Type): RpcPlan['ignorable'] {
  const found = message.fieldsArray.flatMap((field) => {
    const { drop } = planning.rules.field(field);
    // A heartbeat is a message, or an alternative in a `oneof`. A dropped scalar beside the answer is not one.
    return drop !== undefined && (field.partOf ?? messageOf(field))
      ? [{ field: describeField(field), reason: drop }]
      : [];
  });
  return found.length > 0 ? found : undefined;
}
