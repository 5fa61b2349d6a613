// What record.ts hands to members.ts: for each member of an object, the fields that claim to carry it.

import type protobuf from 'protobufjs';
import type { Member, Shape } from '../../../../runtime/mcp/catalogue/types.js';
import type { CaseRule } from '../../../../spec/mapping.js';
import type { Planning } from '../context.js';
import type { MappedField, RecordTarget } from '../match/mapped-fields.js';
import type { RecordNode } from '../../../ir/nodes.js';
import { addTo } from '../../../read/collections.js';

export interface MemberClaims {
  member: Member;
  fields: MappedField[];
  flag?: MappedField;
  scope?: ObjectClaims;
  isExtension?: boolean;
  /** The member has its own field, and its object has a JSON field for the others. A misfit goes there too. */
  isLifted?: boolean;
}

/** An object's members, each with the fields that claim it. */
export interface ObjectClaims {
  shape: Shape;
  members: Map<string, MemberClaims>;
}

export function noClaims(shape: Shape): ObjectClaims {
  return { shape, members: new Map(shape.members.map((member) => [member.name, { member, fields: [] }])) };
}

/** The record that is being planned, and the rules that apply in it. */
export interface RecordSite {
  planning: Planning;
  name: string;
  message: protobuf.Type;
  node: RecordNode;
  layers: CaseRule[];
  target: RecordTarget;
}

/** Records a gap. `report` is called later, and only if no `rest` or embedded field can take the value. */
export function reportUnlessFallback(site: RecordSite, member: Member, report: () => void): void {
  if (!member.dormant) addTo(site.planning.gaps, site.name, report);
}
