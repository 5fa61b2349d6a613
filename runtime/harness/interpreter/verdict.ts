import type { Frame, Loss } from '../../codec/codec.js';
import { formatPath, type JsonPath } from '../../json-value.js';
import type { Message } from '../../mcp/message.js';

/** Where several changes meet at one path, a codec may give the reason for any of them. */
export type PlannedLoss = Loss & { orReasons?: string[] };

/** What the plan says becomes of a message that is sent. */
export type Sent =
  /** `misfits` are the places at which something did not fit a field. */
  | { outcome: 'carried'; frame: Frame; losses: Loss[]; misfits?: JsonPath[] }
  | { outcome: 'dropped'; losses: Loss[] }
  | { outcome: 'refused'; refusal: Rejection };

/** What the plan says a frame is. One response of a call may hold several messages, or none. */
export type Received =
  | { outcome: 'read'; message: Message | Message[]; losses: Loss[]; relatedId?: unknown }
  | { outcome: 'rejected'; rejection: Rejection };

/** Why a message cannot be sent, or a frame cannot be taken. */
export class Rejection {
  readonly kind: 'refused' | 'malformed' | 'too-large';
  readonly reason: string;
  /** The places that an error may name: where several fields were tried, each failed somewhere. The last is the likeliest. */
  readonly paths: JsonPath[];
  /** The mapping's author asked for this, and gave the reason. */
  readonly isDeclared: boolean;

  constructor(kind: Rejection['kind'], reason: string, paths: JsonPath[] = [], isDeclared = false) {
    this.kind = kind;
    this.reason = reason;
    this.paths = paths;
    this.isDeclared = isDeclared;
  }

  /** The same, for a message in which things are at other paths. */
  moved(move: (path: JsonPath) => JsonPath): Rejection {
    return new Rejection(this.kind, this.reason, this.paths.map(move), this.isDeclared);
  }
}

export function malformed(reason: string): never {
  throw new Rejection('malformed', reason);
}

export function refuse(path: JsonPath, reason: string): never {
  throw new Rejection('refused', reason, [path], true);
}

export function lossAt(steps: JsonPath, reason: string, becomes?: unknown): Loss {
  return { path: formatPath(steps), steps, reason, becomes };
}

/** A loss of something that is on the wire, and has no place in the message. */
export function lossOnWire(path: string, reason: string): Loss {
  return { path, steps: [], reason };
}
