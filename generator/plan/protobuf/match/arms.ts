// Splits an MCP type into its *arms*, the kinds of value that it allows, and finds the JSON test that tells each from
// the others. An arm that is an object with named members is a *shape*.

import { armsOf, typeName, type Shape, type Type } from '../../../../runtime/mcp/catalogue/types.js';
import type { Guard } from '../../../ir/rules.js';
import { plainName } from '../fields.js';

/** One kind of value that a type allows, and how to tell it from the others. */
export interface Arm {
  type: Type;
  guard?: Guard;
}

export type ShapeArm = Arm & { type: Shape };

export function isShapeArm(arm: Arm): arm is ShapeArm {
  return arm.type.kind === 'shape';
}

/** A shape's *tag*: the member whose value identifies it, as `type: "text"` does TextContent. `jsonrpc` is not one. */
export function tagOf(shape: Shape): Guard['equals'] {
  for (const { name, type, tag, required } of shape.members) {
    if (type.kind === 'const' && required && name !== 'jsonrpc')
      return { member: name, values: [type.value] };
    if (tag && type.kind === 'string' && type.values) return { member: name, values: type.values };
  }
  return undefined;
}

function ownGuard(shape: Shape): Guard | undefined {
  const [equals, has] = [tagOf(shape), shape.when?.all];
  return equals || has ? { equals, has } : undefined;
}

/** The arms of a type. Each guard rules out the arms before it, so that no value passes two. */
export function guardedArms(type: Type): Arm[] {
  if (type.kind !== 'union') return [{ type }];
  const earlier: Guard[] = [];
  return type.arms.map((arm) => {
    if (arm.kind !== 'shape') return { type: arm };
    const guard = ownGuard(arm);
    const not = earlier.flatMap((other): Guard[] => {
      if (!other.equals || other.equals.member !== guard?.equals?.member) return [other];
      const overlaps = other.equals.values.some((value) => guard.equals!.values.includes(value));
      return overlaps && other.has ? [{ has: other.has }] : [];
    });
    if (guard) earlier.push(guard);
    return { type: arm, guard: not.length > 0 ? { ...guard, not } : guard };
  });
}

/** The names that `when` may use for an arm. */
export function armNames({ type }: Arm): string[] {
  if (type.kind === 'shape') return [type.name, ...(tagOf(type)?.values ?? [])];
  return [type.kind === 'map' ? 'object' : type.kind === 'const' ? 'string' : type.kind];
}

export function isCalled(arm: Arm, name: string): boolean {
  const plain = (text: string): string => plainName(text.replaceAll('/', ''));
  return armNames(arm).some((each) => plain(each) === plain(name));
}

/** A key for caching. Two arms have the same key only if they are planned alike. */
export function armKey({ type, guard }: Arm): string {
  const describe = (each: Type): unknown => {
    if (each.kind === 'shape') return each.name;
    if (each.kind === 'union') return each.arms.map(describe);
    return 'items' in each ? [each.kind, describe(each.items)] : each;
  };
  return JSON.stringify([describe(type), guard]);
}

export function armsName(arms: Arm[]): string {
  return arms.map(({ type }) => typeName(type)).join(' or ');
}

/** One shape with the members of all the type's arms, so that a path such as `ref.uri` can lead through a union. */
export function mergedShape(type: Type): Shape | undefined {
  if (type.kind === 'shape') return type;
  if (type.kind === 'object' || type.kind === 'any' || type.kind === 'map') {
    return { kind: 'shape', name: 'object', members: [], open: true };
  }
  const shapes = armsOf(type).filter((arm) => arm.kind === 'shape');
  if (shapes.length === 0) return undefined;
  const names = [...new Set(shapes.flatMap((shape) => shape.members.map(({ name }) => name)))];
  const members = names.map((name) => {
    const found = shapes.flatMap((shape) => shape.members.filter((member) => member.name === name));
    const values = found.flatMap((member) => (member.type.kind === 'const' ? [member.type.value] : []));
    const required = found.length === shapes.length && found.every((member) => member.required);
    return {
      ...found[0]!,
      required,
      type: values.length > 0 ? { kind: 'string' as const, values } : found[0]!.type,
    };
  });
  return { kind: 'shape', name: typeName(type), members };
}

/** For diagnostics: the types that a message stands for, and their members. */
export function describeShapes(shapes: Shape[]): { type: string; choices: string[] } {
  return {
    type: [...new Set(shapes.map(({ name }) => name))].slice(0, 3).join(' or ') || 'a JSON-RPC message',
    choices: [...new Set(shapes.flatMap(({ members }) => members.map(({ name }) => name)))],
  };
}
