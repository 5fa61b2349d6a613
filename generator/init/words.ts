// The names that protos commonly use for MCP's methods and members.

/** Lower-case words in the singular, so that `ListTools` meets `tools_list`. */
export function wordsOf(name: string): string[] {
  const spaced = name.replace(/([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4');
  const words = spaced.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.map((word) =>
    /(ss|us|has)$/.test(word) ? word : word.replace(/ies$/, 'y').replace(/s$/, ''),
  );
}

const ANSWER_WORDS = ['result', 'response', 'reply', 'resp', 'res', 'pong'];
const FILLER = new Set([
  ...ANSWER_WORDS,
  ...'request req param notification notify mcp ack event on handle send stream with'.split(' '),
]);

/** What protos call each method. */
const METHOD_NAMES: Record<string, string> = {
  initialize: 'initialize, init, initialize session',
  'notifications/initialized': 'initialized',
  ping: 'ping, pong',
  'server/discover': 'discover, server discover',
  'tools/list': 'list tool, discover tool',
  'tools/call': 'call tool, invoke tool, execute tool, exec tool, run tool',
  'resources/list': 'list resource',
  'resources/templates/list': 'list resource template, list template',
  'resources/read': 'read resource, get resource',
  'resources/subscribe': 'subscribe, subscribe resource',
  'resources/unsubscribe': 'unsubscribe, unsubscribe resource',
  'prompts/list': 'list prompt',
  'prompts/get': 'get prompt',
  'completion/complete': 'complete, completion, completion complete',
  'logging/setLevel': 'set level, set log level, set logging level',
  'subscriptions/listen': 'listen, subscription listen',
  'sampling/createMessage': 'create message, sampling, sample, sampling create message',
  'elicitation/create': 'elicit, elicitation, elicitation create',
  'roots/list': 'root, list root',
  'tasks/get': 'get task',
  'tasks/list': 'list task',
  'tasks/cancel': 'cancel task',
  'tasks/result': 'get task payload, task payload',
  'notifications/cancelled': 'cancel, cancelled, canceled, cancellation',
  'notifications/progress': 'progress, tool progress, progress update',
  'notifications/message': 'log, log message, logging message, logging, log entry',
  'notifications/tools/list_changed': 'tool list changed, tool changed',
  'notifications/prompts/list_changed': 'prompt list changed, prompt changed',
  'notifications/resources/list_changed': 'resource list changed, resource changed',
  'notifications/resources/updated': 'resource updated, resource update',
  'notifications/roots/list_changed': 'root list changed, root changed',
  'notifications/tasks/status': 'task status',
  'notifications/elicitation/complete': 'elicitation complete',
  'notifications/subscriptions/acknowledged': 'acknowledged, subscription acknowledged',
};

const BY_WORDS = new Map(
  Object.entries(METHOD_NAMES).flatMap(([method, names]) =>
    names.split(', ').map((name) => [name.split(' ').sort().join(), method]),
  ),
);

function keyOf(name = ''): string {
  // `GetTools` is a list, and `GetTool` is not.
  const words = wordsOf(
    name.replace(/^get(?=_?(tool|resource|prompt|resource_?template)s(?![a-z]))/i, 'list'),
  );
  return [...new Set(words.filter((word) => word === 'pong' || !FILLER.has(word)))].sort().join();
}

/** The method that the first telling one of `names` stands for. */
export function methodNamed(...names: (string | undefined)[]): string | undefined {
  return names.map((name) => BY_WORDS.get(keyOf(name))).find(Boolean);
}

/** Whether `name` is what MCP's own schema calls the method. */
export function isUsualName(name: string, method: string): boolean {
  return keyOf(name) === keyOf(METHOD_NAMES[method]!.split(', ')[0]);
}

export function soundsLikeAnswer(...names: (string | undefined)[]): boolean {
  return names.some((name) => ANSWER_WORDS.includes(wordsOf(name ?? '').at(-1)!));
}

/** What protos call some members, where the words alone would not tell. */
export const MEMBER_NAMES: Record<string, string[]> = {
  _meta: ['metadata'],
  name: ['tool'],
  title: ['display_name'],
  description: ['desc'],
  isError: ['failed', 'has_error', 'is_failure', 'error'],
  outputSchema: ['result_schema'],
  'Error.code': ['error_code', 'status_code'],
  'Error.message': ['error', 'msg', 'error_message', 'reason', 'description'],
  'Error.data': ['details'],
  'LogParams.data': ['message', 'msg', 'text'],
  'ProgressParams.progress': [
    'current',
    'completed',
    'done',
    'percent',
    'percentage',
    'percent_complete',
    'fraction',
  ],
  id: ['request_id', 'message_id', 'msg_id', 'call_id', 'correlation_id', 'seq'],
  params: ['payload', 'parameters', 'body', 'data'],
  result: ['payload', 'body', 'data'],
  arguments: ['args', 'input', 'parameters', 'params'],
  cursor: ['page_token'],
  nextCursor: ['next_page_token', 'cursor'],
  inputRequests: ['dependent_requests'],
  inputResponses: ['dependent_responses'],
  requestState: ['resume_data'],
  inputSchema: [
    'parameters',
    'schema',
    'parameters_schema',
    'params_schema',
    'args_schema',
    'arguments_schema',
    'json_schema',
  ],
  requestedSchema: ['schema'],
  mimeType: ['content_type', 'media_type'],
  blob: ['data'],
  action: ['type'],
  method: ['type', 'kind'],
};

/** What protos call the one string in which a tool answers. */
export const TEXT_NAMES = ['content', 'output', 'result', 'text', 'data', 'response'];

/** What protos call the opposite of `isError`. */
export const SUCCESS_NAMES = ['success', 'succeeded', 'ok'];

const ASIDES = new Set(
  'trace traceparent tracestate span baggage timestamp metadata meta heartbeat keepalive log progress timeout deadline'.split(
    ' ',
  ),
);
const ASIDES_OF_ANSWERS = new Set(
  'id name time duration latency elapsed count total cached version usage stat instruction ttl offset index seq sequence'.split(
    ' ',
  ),
);
const BOOKKEEPING_IDS =
  /^(request|message|msg|call|correlation|session|related_request)_id$|^(resumption_token|page_size)$/;

/** Whether a field's name says that it is about the call, and no part of what is asked or answered. */
export function isBookkeeping(name: string, isAnswer: boolean): boolean {
  const words = wordsOf(name);
  const isAside = (word: string): boolean => ASIDES.has(word) || (isAnswer && ASIDES_OF_ANSWERS.has(word));
  return BOOKKEEPING_IDS.test(words.join('_')) || words.some(isAside);
}

const ALARMS = new Set(
  'error err fail failed failure fault success ok status code more next cursor truncated partial denied'.split(
    ' ',
  ),
);

/** Whether a field's name says that it may tell of a failure, or of more to come. */
export function soundsAlarming(name: string): boolean {
  return wordsOf(name).some((word) => ALARMS.has(word));
}

/** What protos call some of MCP's log levels. */
export const LEVEL_NAMES: Record<string, string> = {
  warn: 'warning',
  err: 'error',
  fatal: 'critical',
  crit: 'critical',
};
