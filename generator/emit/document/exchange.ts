import type { MetadataSource, RpcPlan } from '../../ir/calls.js';
import type { MethodExchange } from '../../ir/exchange.js';
import type { Plan } from '../../ir/plan.js';
import { envelopeNodes } from '../../ir/reach.js';
import { code, json, link, sentences, series, table } from './markdown.js';
import { fieldName, wirePhrase } from './phrases.js';

// What the document says of the rules that take more than one message to apply.

function sourcePhrase(source: MetadataSource): string {
  if ('const' in source) return `always ${json(source.const)}`;
  if ('members' in source)
    return series(
      source.members.map((path) => code(path.join('.'))),
      'or',
    );
  return source.from === 'revision' ? 'the revision' : 'issued by the server';
}

export function metadataCell({ metadata, otherMetadata = {} }: RpcPlan): string {
  return [
    ...Object.entries(metadata).map(([key, member]) => `${code(key)}: ${code(member.join('.'))}`),
    ...Object.entries(otherMetadata).map(([key, source]) => `${code(key)}: ${sourcePhrase(source)}`),
  ].join(', ');
}

/** For the RPCs whose response messages hold more, or less, than one JSON-RPC message each. */
export function responsesView(rpcs: RpcPlan[]): object | undefined {
  const special = rpcs.filter(
    (rpc) => rpc.sideFields ?? rpc.holdsResult ?? rpc.ignorable ?? rpc.join ?? rpc.each,
  );
  if (special.length === 0) return undefined;
  const rows = special.map(({ name, streaming, sideFields = [], holdsResult, ignorable, join, each }) => [
    code(name),
    sideFields
      .map(
        ({ carries, test, isStatus }) =>
          `${carries === 'error' ? `an error${isStatus ? ' with a gRPC status for its code' : ''}` : link(carries)}, if ${wirePhrase(test)}`,
      )
      .join('; '),
    streaming && holdsResult
      ? `unless ${wirePhrase(holdsResult)}`
      : ignorable
        ? `if it has no case, and sets ${series(
            ignorable.map(({ field }) => fieldName(field)),
            'or',
          )}`
        : '',
    sentences(
      join && `${code(join)}.`,
      each &&
        (streaming
          ? `Each holds one item of ${code(each)}.`
          : `It holds the one item of ${code(each)}, or none. A longer list is refused.`),
    ),
  ]);
  return {
    table: table(['RPC', 'Also holds', 'Has no answer', 'Parts'], rows),
    hasError: special.some(({ sideFields }) => sideFields?.some(({ carries }) => carries === 'error')),
    hasToolText: series(
      special
        .filter(({ sideFields }) => sideFields?.some(({ isToolText }) => isToolText))
        .map(({ name }) => code(name)),
    ),
    hasItems: special.some(({ each }) => each),
    joins: Object.fromEntries(special.flatMap(({ join }) => (join ? [[join, true]] : []))),
    isJoined: special.some(({ join }) => join),
  };
}

export function exchangeNotes(rules: MethodExchange): string {
  const { fromRequest = [], alias = {}, nullIsAbsent, unanswered, gather, structuredAsText } = rules;
  return sentences(
    unanswered &&
      "**It is never answered.** It travels as a notification does, without an id, and its sender's end answers it with `{}`. The receiver's end gives it an id, and discards the answer.",
    gather &&
      `The wire has no cursor, so the server's end **gathers the pages**: while a result has a \`nextCursor\`, it asks its server again with that \`cursor\`. It sends one result, with the ${code(gather.list)} of all pages in order, their least \`ttlMs\`, a private \`cacheScope\` if any has one, and the first page's other members. Past ${gather.maxPages} pages or the size of a frame, it answers -32603.`,
    structuredAsText &&
      'Before `structuredContent` is dropped, a writer gives a result whose `content` is empty **one text block** with it as JSON.',
    ...fromRequest.map(({ path, source, hasField }) =>
      sentences(
        `Where ${code(path.join('.'))} of the result is absent or \`""\`, the reader **takes it from the request's** ${code(source.join('.'))}.`,
        !hasField && 'A writer leaves out a value that equals that one, before it applies the tables.',
      ),
    ),
    ...Object.entries(alias).map(
      ([name, other]) =>
        `A writer also sends ${code(name)} as ${code(other)}, unless the params have such a member. A reader renames ${code(other)} to ${code(name)} if that is absent or equal.`,
    ),
    nullIsAbsent && `Both ends take \`null\` for absent in ${series(nullIsAbsent.map(code))}.`,
  );
}

/** The sections on progress tokens and related ids. */
export function relationsView(plan: Plan): object {
  const { exchange, encoding } = plan;
  const roots = encoding.kind === 'protobuf' ? envelopeNodes(plan).map((name) => encoding.nodes[name]!) : [];
  const related = roots.flatMap((node) =>
    node.kind === 'cases' && node.related
      ? `${fieldName(node.related.field)} of ${code(node.message)}${node.related.isOnlyInNotifications ? ', in a notification' : ''}`
      : [],
  );
  const getsToken = Object.entries(exchange?.methods ?? {}).filter(([, rules]) => rules.getsToken);
  return {
    tokens: exchange?.progressTokens && {
      [exchange.progressTokens]: true,
      given: series(getsToken.map(([name]) => code(name))),
    },
    namesCancelled: roots.some((node) => node.kind === 'cases' && node.related?.namesCancelled),
    related: series([...new Set(related)], 'or'),
  };
}
