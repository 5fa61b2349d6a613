import type protobuf from 'protobufjs';
import type { Member, Shape } from '../../../../runtime/mcp/catalogue/types.js';
import type { CaseRule } from '../../../../spec/mapping.js';
import type { Planning } from '../context.js';
import type { Leaf } from '../match/mapped-fields.js';
import type { RecordNode } from '../../../ir/nodes.js';
import type { RecordTarget } from './record.js';

export interface DraftMember {
  member: Member;
  leaves: Leaf[];
  flag?: Leaf;
  scope?: Draft;
  isExtension?: boolean;
  /** A value that does not fit its field goes among its holder's other members. */
  isLifted?: boolean;
}

/** An object's members, each with the fields that claim it. */
export interface Draft {
  shape: Shape;
  members: Map<string, DraftMember>;
}

export function draftOf(shape: Shape): Draft {
  return { shape, members: new Map(shape.members.map((member) => [member.name, { member, leaves: [] }])) };
}

export interface RecordSite {
  planning: Planning;
  name: string;
  message: protobuf.Type;
  node: RecordNode;
  layers: CaseRule[];
  target: RecordTarget;
}

/** Notes something that is an error unless a `rest` or an embedded field can take the value. */
export function unlessCovered(site: RecordSite, member: Member, report: () => void): void {
  if (!member.dormant) site.planning.gap(site.name, report);
}
