import type { Attempt } from '../../check.js';
import { preview, Violation } from '../../expect.js';
import { ErrorCode, memberAt, type Message } from '../../../mcp/message.js';
import type { PeerSession } from '../peer-session.js';
import { greeting, HARMLESS } from '../requests.js';
import { objectionsToAnswer } from '../stock-client.js';

/** Servers with resources often have no templates, and clients put up with that. */
const OPTIONAL_LIST = 'resources/templates/list';

/** Judges answers as our transport hands them to a client, with what its lifecycle adapter adds. */
export async function checkStockClient(session: PeerSession, attempt: Attempt): Promise<void> {
  const judge = (method: string, answer: Message): void => {
    const [objection] = objectionsToAnswer(session.catalogue, method, answer);
    if (objection) throw new Violation(`the answer to ${method}`, objection.problem, objection.path);
  };
  const [opening] = greeting(session.revision);
  // An opening that the adapter answers says nothing of this server.
  const isServersOwn = !session.subject.mapping?.lifecycle?.local.includes(opening);
  if (isServersOwn) await attempt(() => judge(opening, session.openingAnswer));
  for (const method of HARMLESS) {
    const known = session.catalogue.methods.get(method);
    const parcel = known && session.request(method, method, {});
    if (!parcel) continue;
    const answer = await session.ask(method, parcel.message);
    const { capability } = known;
    const isPromised =
      isServersOwn &&
      method !== OPTIONAL_LIST &&
      capability &&
      memberAt(session.openingAnswer.result, 'capabilities', capability);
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
