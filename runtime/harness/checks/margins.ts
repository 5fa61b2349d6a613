import { otherSide, type Message, type Side } from '../../mcp/message.js';
import { NotApplicable, type Check } from '../check.js';
import { copyOf } from '../copy.js';
import { expectSame, preview } from '../expect.js';
import { pingSample, pongSample, SIDES } from '../plain-samples.js';
import { bothWays, DISRUPTS, needsOneStream, needsTap, sessionCheck } from '../session-check.js';
import type { Session } from '../session.js';
import type { Subject } from '../subject.js';
import type { Traffic } from '../traffic.js';

// Messages at the margins of the protocol.

/** A transport may turn these away, as MCP has no place for them. It may not change them, or lose them in silence. */
async function outsideMcp(traffic: Traffic, from: Side): Promise<void> {
  const { session } = traffic;
  needsOneStream(session);
  if (!session.isLossless) throw new NotApplicable('the mapping does not promise to carry every message');
  const peer = otherSide(from);
  const answering = async (result: unknown): Promise<Message> => {
    const [request] = await traffic.openRequests(peer, 1);
    return { id: request!.message.id, result };
  };
  const makers: (() => Message | Promise<Message>)[] = [
    () => ({ id: 'never asked', result: {} }),
    () => ({ id: 'never asked', result: {} }),
    () => ({ id: 'in flight twice', method: 'ping' }),
    () => ({ id: 'in flight twice', method: 'ping' }),
    () => ({ id: null, error: { code: -32700, message: 'Parse error' } }),
    () => ({ method: 'notifications/example', params: [1, [], 'two'] }),
    () => ({ method: 'notifications/example', 'x-extension': { a: 1 } }),
    () => ({ id: 1.5, method: 'example' }),
    ...(traffic.canAsk(peer) ? [null, false, 0, '', [1]] : []).map((result) => () => answering(result)),
  ];
  for (const make of makers) {
    const message = { jsonrpc: '2.0', ...(await make()) };
    const [name, expected] = [preview(message), copyOf(message)];
    const earlierErrors = session.errors.length;
    void session.post(traffic.end(from), message);
    const isRefused = (): boolean =>
      session.errors.length > earlierErrors || session.closes.size > 0 || session.inbox[from].length > 0;
    await session.until(
      name,
      'it never arrived, and nobody was told',
      () => session.inbox[peer].length > 0 || isRefused(),
    );
    // What follows a refusal, such as an error in answer or a close, would be taken for the next message's fate.
    if (isRefused()) return void session.untested.add(`what comes after ${name}, which was turned away`);
    expectSame(name, expected, session.inbox[peer].shift()!.message);
  }
}

/** Either side may ping before the opening is over. */
async function beginWithPings(session: Session): Promise<void> {
  await session.connect(session.subject);
  needsTap(session);
  if (session.tap.route!.startsWith('http'))
    throw new NotApplicable('an HTTP session starts with its opening');
  needsOneStream(session);
  if (!session.catalogue.methods.has('ping') || session.subject.mapping?.lifecycle)
    throw new NotApplicable('the wire has no ping before its opening');
  for (const from of SIDES) {
    const ping = session.parcel(pingSample('a ping before the opening', from));
    if (!ping) throw new NotApplicable(`the mapping does not carry the ${from}'s ping`);
    await session.answer(await session.deliver(ping), pongSample(ping));
  }
  await session.open();
}

export function marginChecks(subject: Subject): Check[] {
  return [
    ...bothWays(
      subject,
      'a message outside MCP arrives as it was sent, or is reported',
      outsideMcp,
      DISRUPTS,
    ),
    sessionCheck(
      subject,
      'a ping before the opening arrives',
      (session) => session.exchange('after the pings'),
      { begin: beginWithPings },
    ),
  ];
}
