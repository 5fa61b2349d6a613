import { setTimeout as sleep } from 'node:timers/promises';

// Faults to put into one end of the StreamTransport in sound-transports.mjs.

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const isRequest = ({ id, method }) => id !== undefined && method !== undefined;
const isNotification = ({ id, method }) => id === undefined && method !== undefined;
const isAnswer = ({ method }) => method === undefined;
const sorted = (object) => Object.fromEntries(Object.entries(object).sort(([a], [b]) => (a < b ? -1 : 1)));
const depthOf = (value) =>
  typeof value === 'object' && value !== null
    ? 1 + Object.values(value).reduce((most, each) => Math.max(most, depthOf(each)), 0)
    : 0;

/** Replaces a method of an end. `make` runs once for each end, so it may keep state. */
const wrapping = (name, make) => (end) => (end[name] = make(end[name].bind(end), end));
const sending = (make) => wrapping('send', make);
const delivering = (make) => wrapping('deliver', make);

const rewriting = (change) => (end) => (end.encode = (message) => JSON.stringify(message, change));
const texts = (change) => rewriting((_, value) => (typeof value === 'string' ? change(value) : value));
const numbers = (change) => rewriting((_, value) => (typeof value === 'number' ? change(value) : value));
const lists = (change) => rewriting((_, value) => (Array.isArray(value) ? change(value) : value));
const member = (name, change) => rewriting((key, value) => (key === name ? change(value) : value));
const reviving = (change) => (end) => (end.receive = (text) => end.deliver(JSON.parse(text, change)));
const editing = (edit) => delivering((deliver) => (message) => (edit(message), deliver(message)));

/** `test` also gets a state of its own, with a count and a set. */
const losing = (test) =>
  sending((send) => {
    const state = { count: 0, seen: new Set() };
    return async (message) => (test(message, state) ? undefined : send(message));
  });
const delaying = (test) =>
  sending((send) => async (message) => (test(message) ? sleep(3).then(() => send(message)) : send(message)));
/** `note` gets each message, sent or received, and a set. `loses` then decides about each that is sent. */
const remembering = (note, loses) =>
  sending((send, end) => {
    const memory = new Set();
    editing((message) => note(message, memory, 'received'))(end);
    return async (message, options) => {
      if (loses(message, memory, options)) return;
      note(message, memory, 'sent');
      await send(message);
    };
  });
const isCancellation = ({ method }) => method === 'notifications/cancelled';
const isProgress = ({ method }) => method === 'notifications/progress';
const isRepeat = (state, key) => state.last === (state.last = key);

/** For each check, by a part of its name: the side that has the fault, what it does, and how. */
export const FAULTS = {
  'the opening, and every method': [
    ['server', 'gives a notification an undefined id', editing((message) => (message.id ??= undefined))],
    ['client', 'drops _meta', member('_meta', () => undefined)],
    ['server', 'drops false', rewriting((_, value) => (value === false ? undefined : value))],
    ['server', 'drops error data', member('error', (error) => ({ ...error, data: undefined }))],
    ['client', 'answers pings itself', losing(({ method }) => method === 'ping')],
    ['client', 'drops its error responses', losing(({ error }) => error)],
    [
      'server',
      'turns an error for resources/read into a result',
      sending((send, end) => {
        const reads = new Set();
        editing(({ id, method }) => method === 'resources/read' && reads.add(id))(end);
        return (message) =>
          send(
            message.error && reads.has(message.id)
              ? { jsonrpc: '2.0', id: message.id, result: { contents: [] } }
              : message,
          );
      }),
    ],
  ],
  'free-form JSON arrives as it was sent, from the client': [
    ['client', 'normalises text', texts((text) => text.normalize())],
    ['client', 'mends surrogates', texts((text) => text.toWellFormed())],
    ['client', 'strips a byte order mark', texts((text) => text.replace(/^\ufeff/, ''))],
    ['client', 'cuts lists at 100 items', lists((list) => list.slice(0, 100))],
    ['client', 'cuts lists at 100,000 items', lists((list) => list.slice(0, 100_000))],
    [
      'client',
      'unwraps a list in a list',
      lists((list) => (list.length === 1 && Array.isArray(list[0]) ? list[0] : list)),
    ],
    [
      'client',
      'keeps 15 digits',
      numbers((number) => (Number.isInteger(number) ? number : Number(number.toPrecision(15)))),
    ],
    ['client', 'flushes tiny numbers to zero', numbers((number) => (Math.abs(number) < 1e-300 ? 0 : number))],
    ['client', 'redacts secrets', member('apiKey', () => '***')],
    [
      'server',
      'revives dates',
      reviving((_, value) =>
        /^\d{4}-\d\d-\d\dT[\d:]+\.\d{3}Z$/.test(typeof value === 'string' && value) ? new Date(value) : value,
      ),
    ],
    [
      'server',
      'revives buffers',
      reviving((_, value) => (value?.type === 'Buffer' ? Buffer.from(value.data) : value)),
    ],
    ['server', 'drops __proto__', reviving((key, value) => (key === '__proto__' ? undefined : value))],
    ['client', 'loses messages deeper than 128', losing((message) => depthOf(message) > 128)],
  ],
  'free-form JSON arrives as it was sent, from the server': [
    ['server', 'sorts the data of a log', member('data', (data) => (isObject(data) ? sorted(data) : data))],
    ['server', 'cuts lists in error data', editingSent(({ error }) => error?.data?.long?.splice(1000))],
    [
      'server',
      'joins text blocks',
      member('content', (blocks) =>
        blocks[1]?.text !== undefined && blocks[0].text !== undefined
          ? [{ ...blocks[0], text: blocks[0].text + blocks[1].text }]
          : blocks,
      ),
    ],
    [
      'server',
      'minifies JSON in a text block',
      member('text', (text) => (text === '{"a": 1}' ? '{"a":1}' : text)),
    ],
    [
      'server',
      'encodes a large blob in pieces',
      member('blob', (blob) => {
        if (!(blob?.length > 500_000)) return blob;
        const bytes = Buffer.from(blob, 'base64');
        return bytes.toString('base64', 0, 2 ** 18) + bytes.toString('base64', 2 ** 18);
      }),
    ],
  ],
  'after its own close, from the client': [
    [
      'client',
      'forgets its waiting sends when it is closed',
      (end) => {
        const { write } = end.output;
        end.output.write = (bytes, done) =>
          write.call(end.output, bytes, (error) => end.isClosed || done(error));
        wrapping('close', (close) => () => (end.waiting.clear(), close()))(end);
      },
    ],
  ],
  '2025-11-25: every member': [
    [
      'server',
      "drops a schema's closed properties",
      member('inputSchema', (schema) => ({
        ...schema,
        additionalProperties: schema.additionalProperties || undefined,
      })),
    ],
    [
      'server',
      'sorts tools',
      member('tools', (tools) =>
        Array.isArray(tools) ? tools.toSorted((a, b) => (a.name < b.name ? -1 : 1)) : tools,
      ),
    ],
    ['server', 'drops an empty cursor', member('nextCursor', (cursor) => cursor || undefined)],
    ['client', 'normalises URIs', member('uri', (uri) => (URL.canParse(uri) ? new URL(uri).href : uri))],
    ['server', 'lowers media types', member('mimeType', (type) => type.toLowerCase())],
    ['server', 'cuts descriptions', member('description', (text) => text?.slice?.(0, 4096) ?? text)],
    [
      'server',
      'flattens a deep schema',
      member('outputSchema', (schema) => (depthOf(schema) > 32 ? { type: 'object' } : schema)),
    ],
    ['client', 'drops a deep _meta', member('_meta', (meta) => (depthOf(meta) > 16 ? undefined : meta))],
    [
      'client',
      'strips a slash from the URI of a root',
      member('roots', (roots) =>
        Array.isArray(roots)
          ? roots.map((root) => ({ ...root, uri: root.uri.replace(/^(https:.*\w)\/$/, '$1') }))
          : roots,
      ),
    ],
  ],
  'an opening takes': [
    ['client', 'trims its name', member('clientInfo', (info) => ({ ...info, name: info.name.trim() }))],
  ],
  'are kept, when the server asks': [
    ['client', 'takes the id 0 for none', losing((message) => isAnswer(message) && message.id === 0)],
    ['client', 'keeps 32 bits of a code', member('code', (code) => code | 0)],
    [
      'client',
      'drops the data of one code',
      member('error', (error) => (error.code === -32042 ? { ...error, data: undefined } : error)),
    ],
    [
      'server',
      'drops the last progress',
      losing(({ params }) => params?.total > 1 && params.progress === params.total),
    ],
    ['server', 'drops one level of log', losing(({ params }) => params?.level === 'emergency')],
    ['server', 'makes text of tokens', member('progressToken', String)],
    [
      'client',
      'keeps methods with a dollar to itself',
      delivering((deliver) => (message) => message.method?.startsWith('$/') || deliver(message)),
    ],
  ],
  'outside MCP arrives as it was sent, or is reported, from the server': [
    [
      'server',
      'loses an answer that it thinks nobody awaits',
      losing(
        (message, { seen }) =>
          isAnswer(message) && typeof message.id === 'string' && seen.size === seen.add(message.id).size,
      ),
    ],
    ['server', 'loses an error whose id is null', losing(({ id }) => id === null)],
    ['server', 'makes an object of a null result', member('result', (result) => result ?? {})],
    ['client', 'strips members of the envelope', editing((message) => delete message['x-extension'])],
  ],
  'a ping before the opening': [
    [
      'server',
      'hears nothing before initialize',
      delivering(
        (deliver, end) => (message) => (end.isOpen ||= message.method === 'initialize') && deliver(message),
      ),
    ],
  ],
  'every kind and size keep their order, from the client': [
    [
      'client',
      'lets small messages overtake',
      delaying((message) => JSON.stringify(message).length > 16_384),
    ],
    ['client', 'puts answers first', delaying((message) => !isAnswer(message))],
    ['client', 'puts cancellations first', delaying(({ method }) => method !== 'notifications/cancelled')],
  ],
  'a burst arrives whole, from the server': [
    [
      'server',
      'sheds logs in a storm',
      losing(({ method }, state) => method === 'notifications/message' && ++state.count > 1000),
    ],
    [
      'server',
      'sheds changes of a resource',
      losing(({ method }, state) => method === 'notifications/resources/updated' && ++state.count > 100),
    ],
    ['server', 'loses the 10,000th message', losing((_, state) => ++state.count === 10_000)],
    [
      'server',
      'loses a batch that is just full',
      wrapping('write', (write) => {
        const batch = [];
        const flush = () =>
          batch.length === 32 ? batch.splice(0) : write(Buffer.concat(batch.splice(0))).catch(() => {});
        return async (bytes) => void (batch.push(bytes) === 1 && setImmediate(flush));
      }),
    ],
  ],
  'in flight, from the server': [
    [
      'server',
      'remembers 1,024 requests',
      sending((send, end) => {
        const open = new Set();
        delivering(
          (deliver) => (message) => (!isAnswer(message) || open.delete(message.id)) && deliver(message),
        )(end);
        return (message) => (isRequest(message) && open.size < 1024 && open.add(message.id), send(message));
      }),
    ],
  ],
  'arrives again, from the server': [
    [
      'server',
      'merges equal notifications',
      losing((message, state) => isRepeat(state, JSON.stringify(message))),
    ],
    [
      'server',
      'caches frames by their start and length',
      wrapping('encode', (encode) => {
        const cache = new Map();
        return (message) => {
          const text = encode(message);
          const key = text.slice(0, 256) + text.length;
          return cache.get(key) ?? (cache.set(key, text), text);
        };
      }),
    ],
    [
      'server',
      'takes an id that is used again for a retry',
      losing((message, { seen }) => isRequest(message) && seen.size === seen.add(message.id).size),
    ],
  ],
  'nearly alike': [
    [
      'server',
      'takes the related id 0 for a mistake',
      sending((send) => async (message, options) => options?.relatedRequestId === 0 || send(message)),
    ],
    [
      'client',
      'keeps open requests by the text of their ids',
      losing((message, { seen }) => isRequest(message) && seen.size === seen.add(String(message.id)).size),
    ],
  ],
  'leave nothing behind, from the client': [
    [
      'client',
      'keeps the place of a cancelled request',
      sending((send, end) => {
        let open = 0;
        editing((message) => (open -= isAnswer(message)))(end);
        return async (message) => {
          if ((open += isRequest(message)) > 1000) throw new Error('too many requests');
          await send(message);
        };
      }),
    ],
  ],
  'touches no other request, from the client': [
    [
      'client',
      'hides the answer to a cancelled request',
      sending((send, end) => {
        const cancelled = new Set();
        delivering(
          (deliver) => (message) => (isAnswer(message) && cancelled.has(message.id)) || deliver(message),
        )(end);
        return (message) => (cancelled.add(message.params?.requestId), send(message));
      }),
    ],
    [
      'client',
      'drops a cancellation for an id that it has not seen',
      remembering(
        (message, ids) => isRequest(message) && ids.add(message.id),
        (message, ids) => isCancellation(message) && !ids.has(message.params.requestId),
      ),
    ],
    [
      'client',
      'cancels a request once only',
      losing(
        (message, { seen }) =>
          isCancellation(message) && seen.size === seen.add(message.params.requestId).size,
      ),
    ],
    [
      'server',
      "holds back its own request after the client's with that id was cancelled",
      remembering(
        (message, ids) => isCancellation(message) && ids.add(message.params.requestId),
        (message, ids) => isRequest(message) && ids.has(message.id),
      ),
    ],
    [
      'server',
      'says no more about a cancelled request',
      remembering(
        (message, ids) => isCancellation(message) && ids.add(message.params.requestId),
        (message, ids, options) => isNotification(message) && ids.has(options?.relatedRequestId),
      ),
    ],
    ['client', 'drops the reason', member('reason', () => undefined)],
    [
      'server',
      'drops a cancellation that comes late',
      sending((send, end) => {
        const answered = new Set();
        delivering((deliver) => (message) => answered.has(message.params?.requestId) || deliver(message))(
          end,
        );
        return (message) => (isAnswer(message) && answered.add(message.id), send(message));
      }),
    ],
  ],
  'token can be used again, from the client': [
    [
      'server',
      'retires a token once its progress is complete',
      remembering(
        ({ params }, tokens) =>
          params?.total && params.progress === params.total && tokens.add(params.progressToken),
        (message, tokens) => isProgress(message) && tokens.has(message.params.progressToken),
      ),
    ],
  ],
  'left to the server': [
    [
      'server',
      'drops the updates of a resource after unsubscribe',
      remembering(
        ({ method, params }, uris) => method === 'resources/unsubscribe' && uris.add(params.uri),
        (message, uris) => isNotification(message) && uris.has(message.params.uri),
      ),
    ],
    [
      'server',
      'applies the log level itself',
      remembering(
        ({ method, params }, levels) => method === 'logging/setLevel' && levels.add(params.level),
        ({ params }, levels) => params?.level === 'debug' && levels.has('emergency'),
      ),
    ],
  ],
  'belongs to no request arrives, from the server': [
    [
      'server',
      'loses a notification about a request that it has not seen',
      remembering(
        (message, ids) => isRequest(message) && ids.add(message.id),
        (_, ids, options) => options !== undefined && !ids.has(options.relatedRequestId),
      ),
    ],
    ['server', 'loses an error without an id', losing(({ id, error }) => error && id === undefined)],
    [
      'server',
      'loses a notification about a request that is over',
      sending((send) => {
        const answered = new Set();
        return async (message, options) => (
          isAnswer(message) && answered.add(message.id),
          answered.has(options?.relatedRequestId) && !isAnswer(message) ? undefined : send(message)
        );
      }),
    ],
  ],
  'lasts for many messages': [
    ['client', 'counts in 15 bits', losing((_, state) => ++state.count === 2 ** 15)],
  ],
  'through a silence': [
    [
      'server',
      'closes when it is idle with nothing owed',
      sending((send, end) => {
        let owed = 0;
        const timer = setTimeout(() => owed === 0 && end.close(), 300).unref();
        editing((message) => (timer.refresh(), (owed += isRequest(message))))(end);
        return (message) => ((owed -= isAnswer(message)), send(message));
      }),
    ],
  ],
  'not changed, then or later, from the client': [
    ['server', 'freezes what it delivers', editing(Object.freeze)],
    ['client', 'freezes what it sends', sending((send) => (message) => send(Object.freeze(message)))],
    [
      'client',
      'empties a message once it is sent',
      sending(
        (send) => (message) =>
          send(message).then(() => void setTimeout(() => Reflect.deleteProperty(message, 'params'), 5)),
      ),
    ],
  ],
  'share no object, from the server': [
    [
      'server',
      'caches the encoding of an object',
      wrapping('encode', (encode) => {
        const cache = new WeakMap();
        return (message) => cache.get(message) ?? cache.set(message, encode(message)).get(message);
      }),
    ],
  ],
  'undefined is left out, from the client': [
    ['client', 'sends null for undefined', rewriting((_, value) => value ?? null)],
  ],
  'cannot be encoded fails alone, from the client': [
    [
      'client',
      'stays broken after one failure',
      sending((send) => {
        let queue = Promise.resolve();
        return (message) => (queue = queue.then(() => send(message)));
      }),
    ],
  ],
  'inside onmessage arrives, from the client': [
    [
      'server',
      'loses what is sent while it delivers',
      delivering((deliver, end) => {
        losing(() => end.isDelivering)(end);
        return (message) => ((end.isDelivering = true), deliver(message), (end.isDelivering = false));
      }),
    ],
  ],
  'throws loses no other message, from the client': [
    [
      'server',
      'drops the rest of a chunk',
      (end) => {
        wrapping('report', (report) => (error) => ((end.length = 0), report(error)))(end);
      },
    ],
  ],
  'holds up no other message, from the client': [
    [
      'server',
      'waits for the promise of onmessage',
      (end) => {
        let queue = Promise.resolve();
        end.deliver = (message) => (queue = queue.then(() => end.onmessage(message)).catch(() => {}));
      },
    ],
    [
      'server',
      'stops reading when the promise of onmessage is rejected',
      (end) => (end.deliver = (message) => end.onmessage(message)?.catch(() => end.input.pause())),
    ],
  ],
  'come and go': [
    [
      'server',
      'forgets what came early if its peer has gone',
      wrapping('start', (start, end) => async () => (end.input.writableEnded ? end.close() : start())),
    ],
    [
      'server',
      'misses an end that came before start',
      wrapping('start', (start, end) => () => (end.input.writableEnded && (end.ended = () => {}), start())),
    ],
  ],
  'can be replaced': [
    [
      'client',
      'keeps its first onmessage',
      wrapping('start', (start, end) => () => ((end.deliver = end.onmessage), start())),
    ],
  ],
  "before the server's start": [['server', 'reads before it is started', (end) => end.input.resume()]],
  'partial writes change nothing, from the server': [
    [
      'client',
      'decodes each chunk alone',
      wrapping('read', (read) => (chunk) => read(Buffer.from(chunk.toString()))),
    ],
  ],
  'a pause in a frame': [
    [
      'server',
      'gives up half a frame',
      wrapping('read', (read, end) => {
        const timer = setTimeout(() => (end.length = 0), 300).unref();
        return (chunk) => (timer.refresh(), read(chunk));
      }),
    ],
  ],
  'loses no other in silence, from the client': [
    ['server', 'reports nothing', (end) => (end.report = () => {})],
    ['server', 'reports a string', wrapping('report', (report) => (error) => report(error.message))],
    ['server', 'reports twice', wrapping('report', (report) => (error) => (report(error), report(error)))],
    [
      'server',
      'reports once only',
      wrapping('report', (report, end) => (error) => ((end.report = () => {}), report(error))),
    ],
  ],
  'of any size arrives, from the client': [
    [
      'client',
      'loses a frame of exactly 16 KiB',
      wrapping('write', (write) => async (bytes) => bytes.length === 16_384 || write(bytes)),
    ],
  ],
  'a large message arrives whole, from the server': [
    [
      'server',
      'loses a large notification',
      losing((message) => isNotification(message) && JSON.stringify(message).length > 2 ** 20),
    ],
  ],
  'or fails clearly, from the client': [
    [
      'client',
      'counts its limit in characters, and loses what is over it in bytes',
      sending((send) => async (message) => {
        const text = JSON.stringify(message);
        if (text.length > 2 ** 25) throw new Error('too large');
        if (Buffer.byteLength(text) <= 2 ** 25) await send(message);
      }),
    ],
    [
      'client',
      'refuses every message after one that was too large',
      wrapping('write', (write, end) => async (bytes) => {
        if ((end.isSpoilt ||= bytes.length > 2 ** 24)) throw new Error('too large');
        await write(bytes);
      }),
    ],
  ],
  'or fails clearly, from the server': [
    [
      'server',
      'loses a very large answer in silence',
      wrapping('write', (write) => async (bytes) => bytes.length > 2 ** 24 || write(bytes)),
    ],
  ],
  'different methods and names are kept apart, from the client': [
    [
      'server',
      'numbers methods in one byte',
      (end) => {
        const seen = [];
        editing((message) => {
          if (message.method === undefined) return;
          if (!seen.includes(message.method)) seen.push(message.method);
          message.method = seen[seen.indexOf(message.method) % 256];
        })(end);
      },
    ],
  ],
  'lasts for many bytes': [
    [
      'server',
      'applies its limit to all that it has read',
      wrapping(
        'read',
        (read, end) => (chunk) => (end.total = (end.total ?? 0) + chunk.length) > 2 ** 26 || read(chunk),
      ),
    ],
  ],
  'holds the sender back, from the server': [
    [
      'server',
      'merges changes of a list when it is behind',
      sending((send, end) => {
        const state = {};
        return async (message) =>
          (end.output.writableNeedDrain &&
            /list_changed/.test(message.method) &&
            isRepeat(state, message.method)) ||
          send(message);
      }),
    ],
    ['server', 'never waits', sending((send) => async (message) => void send(message).catch(() => {}))],
    [
      'server',
      'never waits with an answer',
      sending(
        (send) => async (message) => (isAnswer(message) ? void send(message).catch(() => {}) : send(message)),
      ),
    ],
    [
      'server',
      'sheds notifications when it is behind',
      sending(
        (send, end) => async (message) =>
          (isNotification(message) && end.output.writableNeedDrain) || send(message),
      ),
    ],
  ],
  'ends with its connection, from the client': [
    [
      'client',
      'fails the send that is being written, and forgets those behind it',
      sending((send) => {
        let turn = Promise.resolve();
        return (message) => {
          const sent = turn.then(() => send(message));
          turn = sent.catch(() => new Promise(() => {}));
          return sent;
        };
      }),
    ],
    [
      'client',
      'leaves a send waiting',
      (end) =>
        (end.write = (bytes) =>
          end.output.write(bytes) || new Promise((resolve) => end.output.once('drain', resolve))),
    ],
  ],
  'shutdown by the client': [
    ['client', 'hangs on close', (end) => (end.close = () => new Promise(() => {}))],
    ['client', 'swallows a send after close', sending((send) => (message) => send(message).catch(() => {}))],
    [
      'client',
      'throws from send after close',
      sending((send, end) => (message) => {
        if (end.isClosed) throw new Error('closed');
        return send(message);
      }),
    ],
    [
      'client',
      'calls onclose at each close',
      wrapping('close', (close, end) => async () => (end.isClosed ? end.onclose() : close())),
    ],
  ],
  'both ends once, from the client': [
    ['server', 'misses the end of its input', (end) => (end.ended = () => {})],
    [
      'server',
      'reports an orderly close',
      wrapping('ended', (ended, end) => () => (end.report(new Error('EOF')), ended())),
    ],
  ],
  'ends the deliveries, from the server': [
    [
      'client',
      'finishes a chunk after close',
      (end) => {
        end.deliver = (message) => end.onmessage(message);
        wrapping('read', (read) => (chunk) => end.isClosed || read(chunk))(end);
      },
    ],
  ],
  'reset closes both ends': [
    ['server', 'hides an error of its stream', (end) => (end.broke = () => end.ended())],
  ],
  'carried nothing': [
    [
      'client',
      'connects lazily, and closes only then',
      wrapping('close', (close, end) => async () => end.buffer.buffer.byteLength > 0 && close()),
    ],
  ],
  'before close arrives, from the client': [
    [
      'client',
      'does not flush its last answer',
      sending(
        (send) => async (message) =>
          isAnswer(message)
            ? void sleep(500)
                .then(() => send(message))
                .catch(() => {})
            : send(message),
      ),
    ],
  ],
  'close overtakes arrives or fails, from the server': [
    [
      'server',
      'forgets its queue at close',
      sending((send, end) => {
        let queue = Promise.resolve();
        return (message) =>
          (queue = queue.then(() => (end.isClosed ? new Promise(() => {}) : send(message))));
      }),
    ],
    [
      'server',
      'takes messages while it closes, and loses them',
      wrapping('close', (close, end) => async () => {
        const send = end.send.bind(end);
        end.send = async (message) => end.isClosed && send(message);
        await new Promise((resolve) => end.output.write('', resolve));
        await close();
      }),
    ],
  ],
  'half a message is not delivered, from the client': [
    [
      'server',
      'stays open for the rest of a frame',
      wrapping('ended', (ended, end) => () => end.length > 0 || ended()),
    ],
  ],
};

/** Edits a copy of each message that is sent. */
function editingSent(edit) {
  return sending((send) => (message) => {
    const copy = structuredClone(message);
    edit(copy);
    return send(copy);
  });
}
