import type { RpcPlan, SideFieldsPlan } from '../../../generator/ir/calls.js';
import type { CasesNode } from '../../../generator/ir/nodes.js';
import type { Loss } from '../../codec/codec.js';
import { isObject, type JsonObject } from '../../json-value.js';
import { memberAt, withMember, type Message } from '../../mcp/message.js';
import { caseFor } from './cases.js';
import { readEnvelope, type EnvelopeReading } from './envelope.js';
import { delimited, DELIMITED, find, join, passes, split, type EncodedField } from './fields.js';
import type { Scene } from './scene.js';
import { codeForStatus } from './status.js';
import { lossOnWire, Rejection } from './verdict.js';

// One response message of an RPC, as "What a response message holds" in MAPPING.md has it.

const LAST_STATUS = 16;

/** A result that asks for input or names a task has no list, and so is no part of one. */
export function lacksItems(result: JsonObject, list: string): boolean {
  return result[list] === undefined && (result.inputRequests ?? result.task) !== undefined;
}

/** The fields at `paths` or, without `isWanted`, all the others. A nested message that is left empty goes too. */
function sift(fields: EncodedField[], paths: number[][], isWanted: boolean): EncodedField[] {
  return fields.flatMap((field) => {
    const deeper = paths.filter(([number]) => number === field.number).map((path) => path.slice(1));
    const isNamed = deeper.some(({ length }) => length === 0);
    if (isNamed || deeper.length === 0 || field.wireType !== DELIMITED)
      return isNamed === isWanted ? field : [];
    const inner = sift(split(field.payload), deeper, isWanted);
    return inner.length > 0 ? delimited(field.number, inner) : [];
  });
}

class ResponseReading {
  readonly losses: Loss[] = [];
  relatedId: unknown;
  private readonly rpc: RpcPlan;
  private readonly scene: Scene;

  constructor(rpc: RpcPlan, scene: Scene) {
    this.rpc = rpc;
    this.scene = scene;
  }

  messages(frame: Uint8Array): Message | Message[] {
    const { rpc, scene } = this;
    let fields = split(frame);
    const ignored = rpc.ignorable?.find(({ field }) => find(fields, field.path));
    if (ignored && caseFor(scene.encoding.nodes[rpc.response!] as CasesNode, fields) === undefined) {
      this.losses.push(lossOnWire('$', ignored.reason));
      return [];
    }
    const messages: Message[] = [];
    let [bytes, unreadable]: [Uint8Array, unknown] = [frame, undefined];
    for (const side of rpc.sideFields ?? []) {
      const paths = side.fields.map(({ path }) => path);
      if (!paths.some((path) => find(fields, path))) continue;
      const own = sift(fields, paths, true);
      bytes = join((fields = sift(fields, paths, false)));
      try {
        if (passes(side.test, own)) messages.push(this.side(side, own));
      } catch (error) {
        if (!(error instanceof Rejection && error.kind === 'malformed') || side.carries === 'error')
          throw error;
        unreadable = error;
      }
    }
    const hasResult = !rpc.holdsResult || passes(rpc.holdsResult, fields);
    const error = messages.findLast((each) => each.error !== undefined)?.error;
    if (unreadable && !hasResult && !error) throw unreadable;
    if (unreadable) this.losses.push(lossOnWire('$', scene.plan.reasons.unreadable));
    if (messages.length === 0) return this.result(bytes);
    const isToolText = error && rpc.sideFields!.some((side) => side.isToolText);
    const isRead = isToolText || bytes.length > 0 || !(rpc.streaming || error);
    const result = isRead ? this.result(bytes) : undefined;
    const content = memberAt(result, 'result', 'content');
    if (isToolText && memberAt(result, 'result', 'isError') === true && Array.isArray(content)) {
      const blocks = [
        ...content.filter((block) => memberAt(block, 'text') !== ''),
        { type: 'text', text: memberAt(error, 'message') },
      ];
      messages.splice(-1, 1, withMember(result!, ['result', 'content'], blocks));
    } else if (result && error) {
      if (hasResult && bytes.length > 0)
        this.losses.push(lossOnWire('$.result', scene.plan.reasons.overruled));
    } else if (result && (hasResult || !rpc.streaming)) messages.push(result);
    return messages.length === 1 ? messages[0]! : messages;
  }

  private envelope(name: string, bytes: Uint8Array): Message {
    const { message, losses, relatedId } = readEnvelope(name, bytes, this.scene);
    this.losses.push(...losses);
    this.relatedId ??= relatedId;
    return message as Message;
  }

  private side({ node, isStatus }: SideFieldsPlan, fields: EncodedField[]): Message {
    const message = this.envelope(node, join(fields));
    const code = memberAt(message.error, 'code');
    const isByTable = isStatus && typeof code === 'number' && code > 0 && code <= LAST_STATUS;
    return isByTable ? withMember(message, ['error', 'code'], codeForStatus(code, this.scene)) : message;
  }

  private result(bytes: Uint8Array): Message {
    const { response, each } = this.rpc;
    const message = this.envelope(response!, bytes);
    if (each === undefined || !isObject(message?.result) || lacksItems(message.result, each)) return message;
    return withMember(
      message,
      ['result', each],
      message.result[each] === undefined ? [] : [message.result[each]],
    );
  }
}

export function readResponse(rpc: RpcPlan, bytes: Uint8Array, scene: Scene): EnvelopeReading {
  const reading = new ResponseReading(rpc, scene);
  return { message: reading.messages(bytes), losses: reading.losses, relatedId: reading.relatedId };
}
