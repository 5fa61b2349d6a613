import type { Plan } from '../../generator/ir/plan.js';
import type { Codec, Context, Frame, ReceivedFrame } from '../codec/codec.js';
import { parseJson } from '../codec/json/text.js';
import type { JsonObject } from '../json-value.js';
import { TransportError } from '../errors.js';
import { MAX_MESSAGE_BYTES } from '../limits.js';
import type { Message, RequestId, Side } from '../mcp/message.js';
import { pageId, Pages } from '../transport/exchange/pages.js';
import { expectSame, Violation } from './expect.js';
import { frameDifference } from './interpreter/compare.js';
import { base64Of } from './interpreter/json.js';
import { outcomeOf } from './round-trip.js';
import { Script } from './script.js';

// The lines of vectors.jsonl, and what each asks of a codec. MAPPING.md says the same to other implementers.

/** A frame with its bytes as base64. */
export type SpeltFrame = Partial<Omit<Frame, 'bytes' | 'parts'>> & { frame: string; parts?: string[] };

interface Named {
  name: string;
  revision: string;
  method?: string;
}

export interface MessageVector extends Named, Partial<SpeltFrame> {
  expect: 'round-trip' | 'decode' | 'drop' | 'refuse' | 'malformed';
  from: Side;
  message?: Message;
  decoded?: Message;
  path?: string;
}

export interface VectorStep extends SpeltFrame {
  from: Side;
  /** What the sender's end was given. Absent for a frame that only other implementations write. */
  message?: Message;
  /** What the receiver's end delivers. */
  delivered: Message[];
  /** What the sender's end answers by itself. */
  answered?: Message;
}

interface ExchangeVector extends Named {
  expect: 'exchange';
  steps: VectorStep[];
}

interface GatherVector extends Named {
  expect: 'gather';
  pages: JsonObject[];
  message: Message;
}

export type Vector = MessageVector | ExchangeVector | GatherVector;

export function spelt({ bytes, parts, ...others }: ReceivedFrame): SpeltFrame {
  return { ...others, frame: base64Of(bytes), parts: parts?.map(base64Of) };
}

function frameIn({ route, rpc, metadata, status, frame = '', parts }: Partial<SpeltFrame>): Frame {
  const bytesOf = (text: string): Buffer => Buffer.from(text, 'base64');
  return { route: route!, rpc, metadata, status, bytes: bytesOf(frame), parts: parts?.map(bytesOf) };
}

export function parseVectors(text: string): Vector[] {
  return text.split('\n').flatMap((line, index) => {
    try {
      return line.trim() ? (parseJson(line.trim()) as Vector) : [];
    } catch (error) {
      throw new Violation(`line ${index + 1} of the vectors`, (error as Error).message);
    }
  });
}

function expectFrame(
  plan: Plan,
  name: string,
  expected: Frame,
  actual: Frame | TransportError | undefined,
  context: Context,
): void {
  const wrong =
    actual instanceof TransportError
      ? actual.message
      : actual
        ? frameDifference(plan, expected, actual, context)
        : 'nothing was sent';
  if (wrong) throw new Violation(name, `it was not encoded as the vector says: ${wrong}`);
}

function runMessage(codec: Codec, plan: Plan, vector: MessageVector): void {
  const { name, expect, from, revision, method, message, decoded = message, path } = vector;
  const context: Context = { from, revision, method, id: message ? (message.id as RequestId) : 1 };
  const frame = frameIn(vector);
  if (message) {
    const written = outcomeOf(name, () => codec.toFrame(message, context));
    if (expect === 'round-trip') expectFrame(plan, name, frame, written, context);
    else if (expect === 'drop' ? written : !(written instanceof TransportError))
      throw new Violation(name, `the vector says ${expect}, and encode did otherwise`, path);
  }
  if (vector.frame === undefined) return;
  const read = outcomeOf(name, () => codec.fromFrame(frame, context));
  if (read instanceof TransportError !== (expect === 'malformed'))
    throw new Violation(
      name,
      read instanceof TransportError
        ? `it was not decoded: ${read.message}`
        : 'it is malformed, but it was decoded',
    );
  if (expect !== 'malformed') expectSame(name, decoded, read);
}

function runExchange(codec: Codec, plan: Plan, { name, revision, steps }: ExchangeVector): void {
  const method = steps[0]!.message!.method as string;
  const script = new Script(plan, codec, method, revision);
  for (const [index, step] of steps.entries()) {
    const { from, message, answered, delivered } = step;
    const [label, frame] = [`${name}, step ${index + 1}`, frameIn(step)];
    const sent = message && outcomeOf(label, () => script.toWire(from, message));
    if (sent instanceof TransportError) throw new Violation(label, sent.message);
    if (sent) {
      // A binding adds the metadata that the server has issued.
      expectFrame(plan, label, frame, sent.frame && { ...sent.frame, metadata: frame.metadata }, {
        from,
        method,
      });
      expectSame(label, answered, sent.answered);
    }
    expectSame(
      label,
      delivered,
      outcomeOf(label, () => script.fromWire(from, frame)),
    );
  }
}

function runGather({ exchange }: Plan, { name, method, pages, message }: GatherVector): void {
  const gatherer = new Pages(exchange!, MAX_MESSAGE_BYTES, () => {});
  gatherer.fromClient({ jsonrpc: '2.0', id: 1, method });
  const given = pages.map((result, index) =>
    gatherer.fromServer({ jsonrpc: '2.0', id: index === 0 ? 1 : pageId(index), result }),
  );
  expectSame(name, [message], given.filter(Boolean));
}

export function runVector(codec: Codec, plan: Plan, vector: Vector): void {
  if (vector.expect === 'exchange') runExchange(codec, plan, vector);
  else if (vector.expect === 'gather') runGather(plan, vector);
  else runMessage(codec, plan, vector);
}
