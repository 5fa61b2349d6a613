import { setTimeout } from 'node:timers/promises';
import { framePieces } from '../../../bindings/socket/framing.js';
import { HALF_CLOSE_MS } from '../../../bindings/socket/network.js';
import { describeError } from '../../../errors.js';
import { NotApplicable, type Check } from '../../check.js';
import { Violation } from '../../expect.js';
import { DRAIN_MS } from '../../../limits.js';
import { QUIET_MS, type Examiner } from '../examiner.js';
import { bytesOf } from '../forge.js';
import { isChannelOnly } from '../raw/connect.js';
import { StreamClient } from '../raw/stream-client.js';

const OWED = 8;

async function expectOrderlyEnd(
  client: StreamClient,
  name: string,
  wanted: string,
  ms?: number,
): Promise<void> {
  const ending = await client.ended(ms);
  if (!ending?.isOrderly)
    throw new Violation(
      name,
      `expected ${wanted}, but ${ending ? `got ${ending.how}` : 'the connection stayed open'}`,
    );
}

async function drains(examiner: Examiner): Promise<void> {
  const { target } = examiner;
  if (isChannelOnly(target))
    throw new NotApplicable(
      'this channel can only be closed as a whole, which hides what the server does next',
    );
  const isSocket = target.plan.binding.kind === 'socket';
  const graceMs = isSocket ? HALF_CLOSE_MS : DRAIN_MS;
  const sound = await examiner.soundRequest();
  await examiner.use(async (raw) => {
    const client = raw as StreamClient;
    const name = 'a half-close';
    const waiting = Array.from({ length: OWED }, () => client.leaveOpen(client.again(sound)));
    const began = Date.now();
    client.link.end();
    const owed = (): number => waiting.filter((isWaiting) => isWaiting()).length;
    // A server that owes nothing more has no reason to use up its time.
    while (client.isOpen && owed() > 0 && Date.now() - began < graceMs) await client.ended(QUIET_MS);
    const hadTime = Date.now() - began < graceMs - QUIET_MS;
    await expectOrderlyEnd(
      client,
      name,
      isSocket ? 'the end of the stream' : 'the status OK',
      graceMs + target.timeoutMs,
    );
    if (owed() === 0) return;
    if (!hadTime)
      throw new NotApplicable(
        `the server needs more than the ${graceMs} ms that it has for its last answers`,
      );
    throw new Violation(name, `the server ended at once, and still owed ${owed()} of ${OWED} answers`);
  });
}

function returnsClose(examiner: Examiner): Promise<void> {
  return examiner.use(async (client) => {
    (client as StreamClient).link.end();
    await expectOrderlyEnd(client as StreamClient, 'a close with 1000', 'the close code 1000');
  });
}

async function survivesDrop(examiner: Examiner): Promise<void> {
  const sound = await examiner.soundRequest();
  const { binding } = examiner.target.plan;
  await examiner.use(async (bystander) => {
    const leaver = await examiner.open().catch((error: unknown) => {
      throw new NotApplicable(`the server takes no second connection: ${describeError(error)}`);
    });
    for (let count = 0; count < OWED; count++) leaver.leaveOpen(leaver.again(sound));
    if (leaver instanceof StreamClient && binding.kind === 'socket') {
      const frame = bytesOf(...framePieces(binding.framing, leaver.encode(leaver.again(sound))!.bytes));
      leaver.link.write?.(frame.subarray(0, frame.length / 2));
    }
    // What was sent has to leave first.
    await setTimeout(1);
    leaver.drop();
    await setTimeout(QUIET_MS);
    await examiner.expectServing(bystander, 'a request after another client went away');
  });
  await examiner.close();
  await examiner.use((newcomer) => examiner.expectServing(newcomer, 'a request of a client that came later'));
}

export function shutdownChecks(examiner: Examiner): Check[] {
  const { kind } = examiner.target.plan.binding;
  const orderly =
    kind === 'websocket'
      ? examiner.check('Shutdown: a close with 1000 is returned', () => returnsClose(examiner))
      : examiner.check('Shutdown: after a half-close, the server sends what it owes and ends', () =>
          drains(examiner),
        );
  return [
    ...(kind === 'grpc-calls' ? [] : [orderly]),
    examiner.check('Shutdown: a client that goes away harms no other', () => survivesDrop(examiner)),
  ];
}
