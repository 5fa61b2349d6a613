import type { Fill, MemberPlan, Scope } from '../../../generator/ir/nodes.js';
import type { Plan, ProtobufPlan } from '../../../generator/ir/plan.js';
import type { Guard } from '../../../generator/ir/rules.js';
import type { Context } from '../../codec/codec.js';
import { isObject, type JsonPath } from '../../json-value.js';
import { copyOf } from '../copy.js';
import type { Setting } from './conversions.js';

/** Lets the checks find every part of a plan that a message or a frame reaches. */
export interface Tracer {
  /** The node has written the value at `path`. */
  writes?(node: string, path: JsonPath): void;
  /** `bytes`, a view of the frame, are read as `message`, on behalf of the node. */
  reads?(node: string, message: string, bytes: Uint8Array, path: number[]): void;
}

/** All that is known around one message of a protobuf mapping. */
export interface Scene extends Setting {
  plan: Plan;
  encoding: ProtobufPlan;
  context: Context;
  revision: string;
  tracer?: Tracer;
}

export function holds(guard: Guard | undefined, value: unknown, scene: Scene): boolean {
  if (!guard) return true;
  if (!isObject(value)) return false;
  if (guard.answers && !guard.answers.includes(scene.context.method!)) return false;
  if (guard.equals && !(guard.equals.values as unknown[]).includes(value[guard.equals.member])) return false;
  if (guard.has?.some((name) => value[name] === undefined)) return false;
  return (
    !guard.not?.some((other) => holds(other, value, scene)) &&
    (!guard.result || holds(guard.result, value.result, scene))
  );
}

export function filled(fill: Fill | undefined, { revision }: Scene): unknown {
  return fill?.revisions?.includes(revision) === false ? undefined : copyOf(fill?.value);
}

/** The members of a scope and of the scopes in it, each before those inside it. */
export function allMembers({ members }: Scope): MemberPlan[] {
  if (!members.some(({ scope }) => scope)) return members;
  return members.flatMap((member) => [member, ...(member.scope ? allMembers(member.scope) : [])]);
}

/** Whether two of the members have fields in one `oneof`. */
export function shareOneof(members: MemberPlan[]): boolean {
  const oneofs: string[] = [];
  for (const { carriers, flag } of members) {
    if (!flag?.oneof && !carriers.some(({ field }) => field.oneof)) continue;
    const fields = [flag, ...carriers.map(({ field }) => field)].filter((field) => field?.oneof);
    const own = fields.map((field) => `${field!.path.slice(0, -1)} ${field!.oneof}`);
    if (own.some((oneof) => oneofs.includes(oneof))) return true;
    oneofs.push(...own);
  }
  return false;
}
