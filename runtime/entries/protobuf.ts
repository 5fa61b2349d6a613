export {
  difference,
  isEmptyArray,
  isEmptyObject,
  isEqual,
  isObject,
  isZero,
  setMember,
} from '../json-value.js';
export { callsEncoding, type Calls } from '../codec/protobuf/calls.js';
export { all, any, CaseTable, has, hasNonZero, holds } from '../codec/protobuf/cases.js';
export { protobufEncoding, type Envelope } from '../codec/protobuf/envelope.js';
export type { FieldTable } from '../codec/protobuf/field-names.js';
export { memberRules, type RuleTables } from '../codec/protobuf/member-rules.js';
export { enumTable } from '../codec/protobuf/scalars.js';
export { keep } from '../codec/protobuf/fidelity-tracker.js';
export { fitsString, type Read, type Reader } from '../codec/protobuf/reader.js';
export * from '../codec/protobuf/struct.js';
export * from '../codec/protobuf/time.js';
export type { Write, Writer } from '../codec/protobuf/writer.js';
