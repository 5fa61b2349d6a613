// Plans the wire, which is the encoding and the binding together.

import type { BindingPlan, EncodingPlan, Plan } from '../ir/plan.js';
import type { Rule } from '../ir/rules.js';
import { bindingsOf } from '../read/mapping.js';
import { planCalls } from './bindings/calls.js';
import { planFramedBinding, planFrames } from './bindings/framed.js';
import { binaryPaths } from './cbor.js';
import type { PlanInput } from './input.js';
import type { Routes } from './methods.js';
import { Planning } from './protobuf/context.js';
import { checkPlanning, openGaps } from './protobuf/finish/checks.js';
import { planEvolution } from './protobuf/finish/evolution.js';
import { describeSchema } from './protobuf/finish/schema.js';
import { settleSharedFields } from './protobuf/finish/shared-fields.js';
import { planRuleTables } from './protobuf/rule-tables/index.js';
import { checkUnusedRules } from './unused-rules/index.js';

export interface PlannedWire {
  encoding: EncodingPlan;
  binding: BindingPlan;
  routes: Routes;
  embeds: boolean;
  /** The rules for MCP types that no protobuf message stands for, by a subject such as `Tool.icons`. */
  untypedRules?: Map<string, Rule>;
}

const PROTOBUF_KEYS = [
  'envelope',
  'messages',
  'enums',
  'drop',
  'refuse',
  'zero',
  'unknownFields',
  'deployerFields',
  'include',
] as const;

/** JSON and CBOR have no schema, and carry every message as it is. */
export function planSchemaless({ mapping, places, catalogue, report }: PlanInput): PlannedWire | undefined {
  for (const key of PROTOBUF_KEYS.filter((each) => mapping[each] !== undefined)) {
    const problem = `\`${key}\` is for protobuf, and ${mapping.encoding} has no fields`;
    report.invalid(places.key(mapping, key), problem, 'remove it');
  }
  const { grpc, 'grpc-calls': calls } = bindingsOf(mapping);
  if (grpc || calls) {
    const help =
      'write `encoding: { protobuf: FILE }`. To send JSON, give its message one string field with `json: .`';
    report.add('invalid-binding', places.key(mapping, 'binding'), {
      problem: 'a gRPC binding needs a .proto',
      help,
    });
    return undefined;
  }
  return {
    encoding:
      mapping.encoding === 'json' ? { kind: 'json' } : { kind: 'cbor', binary: binaryPaths(catalogue) },
    binding: planFramedBinding(mapping),
    routes: { route: () => ({ fate: 'typed', nodes: [] }) },
    embeds: true,
  };
}

export function planProtobuf(input: PlanInput, ids: Plan['ids']): PlannedWire | undefined {
  const { mapping, places, report } = input;
  const planning = new Planning(input);
  const calls = bindingsOf(mapping)['grpc-calls'];
  const wire = calls ? planCalls(planning, calls, ids === 'implied') : planFrames(planning);
  if (!wire) return undefined;
  const { ruleTables, untypedRules } = planRuleTables(planning, wire);
  checkUnusedRules(planning, checkPlanning(planning, wire.envelopes, wire.sideNodes));
  settleSharedFields(planning);
  planEvolution(planning);
  const { deployerFields } = mapping;
  if (deployerFields && deployerFields.from > deployerFields.to) {
    const help = 'write `{ from: 1000, to: 9999 }`';
    report.invalid(places.value(mapping, 'deployerFields'), 'the range ends before it starts', help);
  }
  const encoding: EncodingPlan = {
    kind: 'protobuf',
    files: planning.protos.files.map(({ name }) => name),
    unknownFields: mapping.unknownFields ?? 'refuse',
    deployerFields,
    envelopes: wire.sides,
    schema: describeSchema(planning),
    nodes: planning.nodes,
    enums: planning.enums,
    ruleTables,
  };
  return {
    encoding,
    binding: wire.binding,
    routes: { ...wire.routes, hasGaps: (nodes) => openGaps(planning, nodes).length > 0 },
    embeds: wire.envelopes.every(({ embeds }) => embeds),
    untypedRules,
  };
}
