import { difference } from '../../../json-value.js';
import { NotApplicable, type Check } from '../../check.js';
import { preview, Violation } from '../../expect.js';
import { ErrorCode, type Request } from '../../../mcp/message.js';
import type { Examiner, Step } from '../examiner.js';
import { textOf, withText } from '../forge.js';
import { codeOf, describeAnswer, hasError, hasResult, type Answer, type RawClient } from '../raw/client.js';
import { isError } from '../refusal.js';
import { HARMLESS, harmlessRequests, NOTHING, requestsForNothing, UNKNOWN_METHOD } from '../requests.js';

const NO_EMBEDDED_FORM = 'the mapping has no embedded form for a harmless request';

async function answersUnknownMethod(client: RawClient): Promise<void> {
  const question = { name: 'an unknown method', request: client.request(UNKNOWN_METHOD) };
  const answer = await client.ask(question);
  // The official Python SDK answers so, and a proxy in front of it has done its part.
  if (!answer.status && codeOf(answer) === ErrorCode.invalidParams)
    throw new NotApplicable('it gets -32602, which may come from a server of the Python SDK behind a proxy');
  if (!isError(client, question, answer, ErrorCode.methodNotFound))
    throw new Violation(question.name, `expected the error -32601, but got ${describeAnswer(answer)}`);
}

async function refusesMethods(examiner: Examiner, refused: string[], step: Step): Promise<void> {
  const sound = await examiner.soundRequest();
  for (const method of refused) {
    await step(async (client) => {
      const request = client.again(sound);
      const frame = withText(client, request, textOf({ ...request, method }));
      if (!frame) throw new NotApplicable(NO_EMBEDDED_FORM);
      const answer = await client.ask({ name: method, request, frame });
      if (codeOf(answer) !== ErrorCode.methodNotFound)
        throw new Violation(method, `expected the error -32601, but got ${describeAnswer(answer)}`);
    });
  }
}

/** An error's text is free, but one that quotes the params shows that they were read. */
function essence(answer: Answer): unknown {
  const { result, error } = answer.message;
  return !hasError(answer)
    ? { result }
    : { code: codeOf(answer), quotesParams: textOf(error).includes(NOTHING) };
}

async function compareForms(client: RawClient, original: Request): Promise<boolean> {
  const name = `${original.method}, embedded`;
  const askTyped = (): Promise<Answer> =>
    client.ask({ name: original.method, request: client.again(original) });
  const askEmbedded = (): Promise<Answer> => {
    const request = client.again(original);
    return client.ask({ name, request, frame: withText(client, request, textOf(request)) });
  };
  if (client.encode(original)?.route !== 'typed' || !withText(client, original, textOf(original)))
    return false;
  const [typed, embedded] = [await askTyped(), await askEmbedded()];
  const differs = (other: Answer): boolean => difference(essence(typed), essence(other)) !== undefined;
  if (!differs(embedded)) return true;
  // An answer may change by itself, with the time or with the replica that gives it.
  const isSteady = differs(await askEmbedded()) && !differs(await askTyped()) && !differs(await askTyped());
  if (isSteady || hasResult(typed) !== hasResult(embedded))
    throw new Violation(
      name,
      `typed it gets ${describeAnswer(typed)}, but embedded ${describeAnswer(embedded)}`,
    );
  return true;
}

/** A server that never looks at the field gives a list request its usual answer, so only bad text shows it. */
async function readsEmbeddedText(examiner: Examiner, client: RawClient): Promise<void> {
  const request = client.again(await examiner.soundRequest());
  const text = 'this is no message';
  const frame = withText(client, request, text);
  const name = `the embedded text ${preview(text)}`;
  if (frame?.rpc !== undefined && hasResult(await client.ask({ name, request, frame })))
    throw new Violation(name, `it was served as ${request.method}, so the server ignores the embedded form`);
}

async function takesEmbedded(examiner: Examiner, step: Step): Promise<void> {
  await examiner.soundRequest();
  let compared = 0;
  await examiner.use(async (client) => {
    for (const request of [...harmlessRequests(client), ...requestsForNothing(client)])
      if (await compareForms(client, request)) compared++;
  });
  if (compared === 0) throw new NotApplicable('no harmless request has both a typed and an embedded form');
  await step((client) => readsEmbeddedText(examiner, client));
}

async function embedsLast(client: RawClient): Promise<void> {
  for (const request of harmlessRequests(client)) {
    const { message, isEmbedded } = await client.ask({ name: request.method, request });
    if (isEmbedded && client.encode(message, 'server', request)?.route === 'typed')
      throw new Violation(`the answer to ${request.method}`, 'it came embedded, but it fits its typed case');
  }
}

export function fallbackChecks(examiner: Examiner): Check[] {
  const { encoding, embeds, methods, binding } = examiner.target.plan;
  const refused = HARMLESS.filter((method) =>
    methods.some(({ name, fate }) => name === method && fate === 'refuse'),
  );
  const checks = [
    examiner.check('Lifecycle: a request for an unknown method gets -32601', (step) =>
      step(answersUnknownMethod),
    ),
  ];
  // On a wire of calls, a refused method has no RPC in which to send it.
  if (refused.length > 0 && binding.kind !== 'grpc-calls')
    checks.push(
      examiner.check('Errors: a request for a refused method gets -32601', (step) =>
        refusesMethods(examiner, refused, step),
      ),
    );
  if (encoding.kind === 'json' || !embeds) return checks;
  return [
    ...checks,
    examiner.check('Fallback: a reader takes any message in the embedded form', (step) =>
      takesEmbedded(examiner, step),
    ),
    examiner.check('Fallback: a writer embeds only what does not fit', (step) => step(embedsLast)),
  ];
}
