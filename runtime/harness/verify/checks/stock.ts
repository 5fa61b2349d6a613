import type { Attempt } from '../../check.js';
import { preview, Violation } from '../../expect.js';
import { ErrorCode, memberAt, type Message } from '../../../mcp/message.js';
import type { Probe } from '../probe.js';
import { greeting, HARMLESS } from '../requests.js';
import { objectionsToAnswer } from '../stock-client.js';

/** Servers with resources often have no templates, and clients put up with that. */
const OPTIONAL_LIST = 'resources/templates/list';

/** Judges answers as our transport hands them to a client, with what its lifecycle adapter adds. */
export async function checkStockClient(probe: Probe, attempt: Attempt): Promise<void> {
  const judge = (method: string, answer: Message): void => {
    const [objection] = objectionsToAnswer(probe.catalogue, method, answer);
    if (objection) throw new Violation(`the answer to ${method}`, objection.problem, objection.path);
  };
  const [opening] = greeting(probe.revision);
  // An opening that the adapter answers says nothing of this server.
  const isServersOwn = !probe.subject.mapping?.lifecycle?.local.includes(opening);
  if (isServersOwn) await attempt(() => judge(opening, probe.openingAnswer));
  for (const method of HARMLESS) {
    const known = probe.catalogue.methods.get(method);
    const parcel = known && probe.request(method, method, {});
    if (!parcel) continue;
    const answer = await probe.ask(method, parcel.message);
    const { capability } = known;
    const isPromised =
      isServersOwn &&
      method !== OPTIONAL_LIST &&
      capability &&
      memberAt(probe.openingAnswer.result, 'capabilities', capability);
    await attempt(() => {
      judge(method, answer);
      if (isPromised && memberAt(answer.error, 'code') === ErrorCode.methodNotFound)
        throw new Violation(
          method,
          `the server declares the capability ${capability}, but answers ${preview(answer.error)}`,
        );
    });
  }
}
