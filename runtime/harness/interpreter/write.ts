import type {
  Carrier,
  CasesNode,
  Constant,
  Conversion,
  EitherNode,
  MemberFields,
  Node,
  WireOnly,
} from '../../../generator/ir/nodes.js';
import type { Loss } from '../../codec/codec.js';
import { difference, isObject, type JsonPath } from '../../json-value.js';
import { caseFor, casesToTry } from './cases.js';
import { writeScalar, type Scalar } from './conversions.js';
import { delimited, split, type EncodedField } from './fields.js';
import { entriesOf } from './json.js';
import { holds, type Scene } from './scene.js';
import { lossAt, refuse } from './verdict.js';
import { writeRecord } from './write-record.js';

/** The fields for a value, or undefined if it does not fit. */
export type Fit = EncodedField[] | undefined;

export function isZeroOf({ zero }: Carrier, value: unknown): boolean {
  return zero !== undefined && !difference(zero, value);
}

/** Follows the plan's nodes for one message. A declared refusal is thrown, as nothing overrides it. */
export class Writing {
  readonly scene: Scene;
  readonly losses: Loss[] = [];
  /** Every place at which something did not fit. */
  readonly misfits: JsonPath[] = [];
  isEmbedded = false;

  constructor(scene: Scene) {
    this.scene = scene;
  }

  misfit(path: JsonPath): undefined {
    this.misfits.push(path);
    return undefined;
  }

  /** What is lost in an attempt that fails is not lost. */
  attempt(write: () => Fit): Fit {
    const { length } = this.losses;
    const fields = write();
    if (!fields) this.losses.length = length;
    return fields;
  }

  /** `dropped` is for a value of an arm that the mapping drops. */
  node(name: string, value: unknown, path: JsonPath): Fit | 'dropped' {
    const fields = this.byKind(this.scene.encoding.nodes[name]!, value, path);
    if (fields) this.scene.tracer?.writes?.(name, path);
    return fields;
  }

  private byKind(node: Node, value: unknown, path: JsonPath): Fit | 'dropped' {
    if (node.kind === 'record') return this.attempt(() => writeRecord(this, node, value, path));
    const arm = node.excluded.find(({ guard }) => holds(guard, value, this.scene));
    if (!arm) return node.kind === 'either' ? this.either(node, value, path) : this.cases(node, value, path);
    if (arm.fate === 'refuse') refuse(arm.guard.result ? [...path, 'result'] : path, arm.reason);
    this.losses.push(lossAt(path, arm.reason));
    return 'dropped';
  }

  /** The first of a member's fields that takes the value. */
  member({ carriers, zero }: MemberFields, value: unknown, path: JsonPath): Fit {
    if ((zero === 'value' || zero === 'absent') && isZeroOf(carriers[0]!, value)) return [];
    for (const carrier of carriers) {
      const fields =
        zero === 'exact' && isZeroOf(carrier, value) ? this.misfit(path) : this.carrier(carrier, value, path);
      if (fields) return fields;
    }
    return undefined;
  }

  carrier(carrier: Carrier, value: unknown, path: JsonPath): Fit {
    if (!holds(carrier.guard, value, this.scene)) return this.misfit(path);
    const fields = this.attempt(() => this.collection(carrier, value, path));
    if (fields && carrier.embeds && carrier.item.as === 'json') this.isEmbedded = true;
    return fields;
  }

  constants(constants: Constant[], wireOnly: WireOnly[]): (EncodedField & { at: number[] })[] {
    const ignored = wireOnly.flatMap(({ field, writes, writesAs }) =>
      writesAs ? { field, value: writes, item: writesAs } : [],
    );
    return [...constants, ...ignored]
      .filter(({ field, value }) => value || field.presence)
      .map(({ field, value, item }) => ({
        ...(writeScalar(item as Scalar, field.path.at(-1)!, value, this.scene) as EncodedField),
        at: field.path,
      }));
  }

  private collection({ field, item, collect }: Carrier, value: unknown, path: JsonPath): Fit {
    const number = field.path.at(-1);
    const isLone = collect === undefined || (collect === 'one-or-many' && !Array.isArray(value));
    if (isLone) return this.item(item, number, value, path);
    const isRightKind = collect === 'map' ? isObject(value) : Array.isArray(value);
    if (!isRightKind || (collect === 'one-or-many' && (value as unknown[]).length === 1))
      return this.misfit(path);
    const fields: EncodedField[] = [];
    for (const [key, each] of Array.isArray(value) ? value.entries() : entriesOf(value as object)) {
      const isEntry = typeof key === 'string';
      if (isEntry && !key.isWellFormed()) return this.misfit([...path, key]);
      const written = this.item(item, isEntry ? 2 : number, each, [...path, key]);
      if (!written) return undefined;
      if (written.length > 0)
        fields.push(isEntry ? delimited(number!, [delimited(1, key), ...written]) : written[0]!);
    }
    return collect === 'packed'
      ? [delimited(number!, Buffer.concat(fields.map(({ payload }) => payload)))]
      : fields;
  }

  /** With no `number`, the value is the message itself. */
  private item(item: Conversion, number: number | undefined, value: unknown, path: JsonPath): Fit {
    if (item.as !== 'message') {
      const written = writeScalar(item, number ?? 1, value, this.scene);
      if (Array.isArray(written)) return this.misfit([...path, ...written]);
      return number === undefined ? split(written.payload) : [written];
    }
    const fields = this.node(item.node, value, path);
    if (fields === 'dropped') return [];
    return fields && number !== undefined ? [delimited(number, fields)] : fields;
  }

  private either(node: EitherNode, value: unknown, path: JsonPath): Fit {
    const constants = this.constants(node.constants ?? [], node.wireOnly);
    this.misfit(path);
    for (const [index, carrier] of node.carriers.entries()) {
      if (isZeroOf(carrier, value) && index === node.defaultCarrier) return constants;
      const fields = isZeroOf(carrier, value) ? undefined : this.carrier(carrier, value, path);
      if (fields) return [...constants, ...fields];
    }
    return undefined;
  }

  private cases(node: CasesNode, value: unknown, path: JsonPath): Fit {
    this.misfit(path);
    for (const index of casesToTry(node, value)) {
      const { node: name, guard, verify } = node.cases[index]!;
      if (!holds(guard, value, this.scene)) continue;
      const fields = this.attempt(() => {
        const written = this.node(name, value, path) as Fit;
        return written && verify && caseFor(node, written) !== index ? this.misfit(path) : written;
      });
      if (fields) return fields;
    }
    return undefined;
  }
}
