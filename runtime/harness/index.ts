import { runChecks, type Check, type Report } from './check.js';
import { backpressureChecks } from './checks/backpressure.js';
import { callerChecks } from './checks/callers.js';
import { codecChecks } from './checks/codec.js';
import { contentChecks } from './checks/content.js';
import { flowChecks } from './checks/flow.js';
import { framingChecks } from './checks/framing.js';
import { historyChecks } from './checks/history.js';
import { marginChecks } from './checks/margins.js';
import { messageChecks } from './checks/messages.js';
import { shutdownChecks } from './checks/shutdown.js';
import { sizeChecks } from './checks/sizes.js';
import { waitChecks } from './checks/waits.js';
import type { Subject } from './subject.js';

export { formatReport, runCheck, runChecks } from './check.js';
export type { Check, Failure, Outcome, Report, Untested } from './check.js';
export { codecChecks, type CodecSubject } from './checks/codec.js';
export type { Plan as DeclaredMapping } from '../../generator/ir/plan.js';
export { generatedSubject } from './subject.js';
export type { AnyTransport, Connection, Generated, Setup, Subject } from './subject.js';

/** The checks that need a connection. */
export function transportChecks(subject: Subject): Check[] {
  return [
    messageChecks,
    contentChecks,
    marginChecks,
    flowChecks,
    historyChecks,
    waitChecks,
    callerChecks,
    framingChecks,
    sizeChecks,
    backpressureChecks,
    shutdownChecks,
  ].flatMap((checks) => checks(subject));
}

/** Runs every check that applies to a transport, those of its codec too if it has one. */
export function certify(subject: Subject): Promise<Report> {
  const { codec, mapping, vectors, seed } = subject;
  return runChecks([
    ...(codec && mapping ? codecChecks({ codec, mapping, vectors, seed }) : []),
    ...transportChecks(subject),
  ]);
}
