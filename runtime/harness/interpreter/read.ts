import type { Carrier, Constant, EitherNode, WireField, WireOnly } from '../../../generator/ir/nodes.js';
import type { Loss } from '../../codec/codec.js';
import { setMember, type JsonObject } from '../../json-value.js';
import { caseFor } from './cases.js';
import { readScalar, singularFields, UNLISTED, type Scalar } from './conversions.js';
import {
  DELIMITED,
  FIXED32,
  FIXED64,
  holdsZero,
  split,
  VARINT,
  zeroOf,
  type EncodedField,
} from './fields.js';
import { textOf } from './json.js';
import { readRecord } from './read-record.js';
import type { Scene } from './scene.js';
import { lossOnWire, malformed, Rejection } from './verdict.js';

/** What a node does with one of its message's fields. */
export interface Taker {
  field: WireField;
  wireTypes: number[];
  take(field: EncodedField): void;
}

/** Collects what the fields for one value hold. */
export class Gathered {
  value: unknown;
  collections: Map<Carrier, unknown[] | JsonObject> | undefined;

  /** Undefined if no field was set. */
  whole(): unknown {
    if (!this.collections) return this.value;
    const lists = [...this.collections].map(([{ collect }, items]) =>
      collect === 'one-or-many' && items.length === 1 ? (items as unknown[])[0] : items,
    );
    const [only, second] = this.value === undefined ? lists : [this.value, ...lists];
    return second === undefined ? only : malformed('two fields carry one member');
  }
}

/** Follows the plan's nodes for one frame. */
export class Reading {
  readonly scene: Scene;
  readonly losses: Loss[] = [];
  /** Reading goes on after a refusal, since a frame that is also malformed may be called either. */
  refusal: Rejection | undefined;

  constructor(scene: Scene) {
    this.scene = scene;
  }

  node(name: string, bytes: Uint8Array): unknown {
    const node = this.scene.encoding.nodes[name]!;
    if (node.kind === 'record') return readRecord(this, name, node, bytes);
    if (node.kind === 'either') return this.either(name, node, bytes);
    const index = caseFor(node, split(bytes)) ?? node.otherwise ?? malformed('no case applies');
    return this.node(node.cases[index]!.node, bytes);
  }

  /** Hands each field of a message to its taker. `path` leads to the message, if it is flattened into the node's. */
  fields(node: string, message: string, bytes: Uint8Array, takers: Taker[], path: number[] = []): void {
    this.scene.tracer?.reads?.(node, message, bytes, path);
    const own = takers.filter(
      ({ field }) =>
        field.path.length === path.length + 1 && path.every((each, at) => field.path[at] === each),
    );
    for (const field of split(bytes)) {
      const taker = own.find(
        (each) => each.field.path.at(-1) === field.number && each.wireTypes.includes(field.wireType),
      );
      if (taker) taker.take(field);
      else this.stray(message, field.number);
    }
  }

  /** `isOpen` keeps an enum number that the table lacks, for the caller to deal with. */
  carrier(carrier: Carrier, into: Gathered, emptyIsAbsent = carrier.emptyIsAbsent, isOpen = false): Taker {
    const { field: own, item, collect, itemWireType } = carrier;
    const read = (field: EncodedField): unknown => {
      if (item.as === 'message') return this.node(item.node, field.payload);
      const value = readScalar(item, field, this.scene);
      if (value === UNLISTED && !isOpen) this.refuse('an enum value that the table lacks');
      return value;
    };
    const readItem = (field: EncodedField): unknown => {
      const value = read(field);
      return value === undefined ? malformed('an item holds a zero that stands for no value') : value;
    };
    const collection = <T extends unknown[] | JsonObject>(empty: T): T =>
      ((into.collections ??= new Map()).get(carrier) ??
        into.collections.set(carrier, empty).get(carrier)) as T;
    const take = (field: EncodedField): void => {
      if (collect === 'map') {
        const entry = singularFields(field.payload, [DELIMITED, itemWireType]);
        const [map, key] = [collection<JsonObject>({}), entry.has(1) ? textOf(entry.get(1)!.payload) : ''];
        if (Object.hasOwn(map, key)) malformed('a map has one key twice');
        setMember(map, key, readItem(entry.get(2) ?? zeroOf(2, itemWireType)));
      } else if (collect) {
        const items =
          field.wireType === itemWireType
            ? [field]
            : split(field.payload, { ...field, wireType: itemWireType });
        for (const each of items)
          if (!this.isNewKind(carrier, each)) collection<unknown[]>([]).push(readItem(each));
      } else if (into.value !== undefined) malformed('a value is set twice');
      else if ((own.presence && !emptyIsAbsent) || !holdsZero(field)) into.value = read(field);
    };
    return {
      field: own,
      wireTypes: collect === 'map' ? [DELIMITED] : collect ? [itemWireType, DELIMITED] : [itemWireType],
      take,
    };
  }

  /** A singular field that carries no member. Without presence, its zero is as if it were not there. */
  single(field: WireField, use: (field: EncodedField) => unknown, hasPresence = field.presence): Taker {
    let isTaken = false;
    const take = (found: EncodedField): void => {
      if (isTaken) malformed('a field is set twice');
      isTaken = hasPresence || !holdsZero(found);
      if (isTaken) use(found);
    };
    return { field, wireTypes: [field.wireType], take };
  }

  constant({ field, value, item }: Constant): Taker {
    return this.single(
      field,
      (found) =>
        readScalar(item as Scalar, found, this.scene) === value ||
        malformed('a constant holds something else'),
    );
  }

  wireOnly({ field, fate, reason, writes }: WireOnly, message: string): Taker {
    const take = (found: EncodedField): void => {
      if (writes !== undefined || (!field.presence && !field.cardinality && holdsZero(found))) return;
      if (fate === 'refuse') this.refuse(reason);
      else this.losses.push(lossOnWire(this.fieldName(message, found.number), reason));
    };
    return {
      field,
      wireTypes: [field.wireType, ...(field.cardinality === 'list' ? [VARINT, FIXED64, FIXED32] : [])],
      take,
    };
  }

  private either(name: string, node: EitherNode, bytes: Uint8Array): unknown {
    const gathered = new Gathered();
    this.fields(name, node.message, bytes, [
      ...(node.constants ?? []).map((each) => this.constant(each)),
      ...node.carriers.map((each) => this.carrier(each, gathered)),
      ...node.wireOnly.map((each) => this.wireOnly(each, node.message)),
    ]);
    const value = gathered.whole();
    if (value !== undefined) return value;
    return node.defaultCarrier === undefined
      ? malformed('no field holds the value')
      : structuredClone(node.carriers[node.defaultCarrier]!.zero);
  }

  private isInSchema(message: string, number: number): boolean {
    return this.scene.encoding.schema.messages[message]!.some((field) => field.number === number);
  }

  private isNewKind({ skipsNewKinds: message }: Carrier, { payload }: EncodedField): boolean {
    const isNew =
      message !== undefined &&
      payload.length > 0 &&
      split(payload).every(({ number }) => !this.isInSchema(message, number));
    if (isNew) this.losses.push(lossOnWire(message, this.scene.plan.reasons.unknownField));
    return isNew;
  }

  private stray(message: string, number: number): void {
    const { encoding, plan } = this.scene;
    const { from = Infinity, to = 0 } = message.startsWith('google.protobuf.')
      ? {}
      : (encoding.deployerFields ?? {});
    const isSkipped = encoding.unknownFields === 'drop' || (number >= from && number <= to);
    if (this.isInSchema(message, number) || !isSkipped)
      malformed(`${message} has no place for field ${number} here`);
    const reason = encoding.unknownFields === 'drop' ? plan.reasons.unknownField : plan.reasons.deployerField;
    this.losses.push(lossOnWire(this.fieldName(message, number), reason));
  }

  private fieldName(message: string, number: number): string {
    const name = this.scene.encoding.schema.messages[message]!.find((field) => field.number === number)?.name;
    return name === undefined || message.startsWith('google.protobuf.')
      ? `${message}#${number}`
      : `${message}.${name}`;
  }

  private refuse(reason: string): void {
    this.refusal ??= new Rejection('refused', reason);
  }
}
