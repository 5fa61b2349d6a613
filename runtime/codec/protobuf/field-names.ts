import protobuf from 'protobufjs/minimal.js';
import { WireType } from '../../../spec/wire/protobuf.js';

// What a reader knows of the .proto beyond its own code. It is consulted only off the usual path.

export type FieldEntry = [number: number, name: string, message?: string];

export interface FieldTable {
  /** By the full name of each message. */
  messages: Record<string, FieldEntry[]>;
  /** Field numbers that deployers may add to any message. */
  deployerFields?: { from: number; to: number };
}

export function findField(
  table: FieldTable | undefined,
  message: string,
  number: number,
): FieldEntry | undefined {
  return table?.messages[message]?.find(([each]) => each === number);
}

export function isDeployerField(table: FieldTable | undefined, message: string, number: number): boolean {
  const range = table?.deployerFields;
  if (!range || number < range.from || number > range.to) return false;
  return table.messages[message] !== undefined && !findField(table, message, number);
}

/** The fields of a frame that hold the byte before `offset`, outermost first. */
export function fieldsAround(
  table: FieldTable,
  root: string,
  bytes: Uint8Array,
  offset: number,
): { name: string; number: number }[] {
  const found: { name: string; number: number }[] = [];
  const raw = new protobuf.Reader(bytes);
  try {
    for (let message: string | undefined = root; message !== undefined && raw.pos < offset;) {
      const tag = raw.tag();
      const isDelimited = (tag & 7) === WireType.delimited;
      const isPast = raw.pos >= offset;
      const length = isDelimited && !isPast ? raw.size() : 0;
      if (!isDelimited && !isPast) raw.skipType(tag & 7, 0, tag >>> 3);
      if (raw.pos + length < offset) {
        raw.pos += length;
        continue;
      }
      const field = findField(table, message, tag >>> 3);
      if (field) found.push({ name: `${message}.${field[1]}`, number: field[0] });
      message = field?.[2];
    }
  } catch {
    // The frame is damaged, so the fields found so far are all that can be named.
  }
  return found;
}
