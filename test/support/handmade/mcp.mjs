// The part of a small 2025 server that all hand-made wires share. Nothing in this folder uses the package.
// `fault` names the one rule that a server breaks.

/** Small, so that an oversized frame is cheap. */
export const LIMIT = 64 * 1024;

/** The limit of the one server that stops between the 5 MiB that most take and the limit that it was given. */
export const LARGE_LIMIT = 6 * 2 ** 20;

export const failure = (id, code, message) => ({ jsonrpc: '2.0', id, error: { code, message } });

export const utf8 = (bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes);

/** `levels` is how many objects are around the text. */
export function parseStrictly(text, fault, levels = 0) {
  const value = JSON.parse(text);
  const open = [];
  for (const [token, name] of text.matchAll(
    /("[^"\\]*(?:\\.[^"\\]*)*")\s*:|"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|-?\d[\d.eE+-]*/g,
  )) {
    if (token === '{' || token === '[') open.push(new Set());
    else if (token === '}' || token === ']') open.pop();
    else if (name && open.at(-1).has(name) && fault !== 'takes a member twice')
      throw new Error('a name twice');
    else if (name) open.at(-1).add(name);
    else if (Math.abs(Number(token)) === Infinity) throw new Error('a number overflows');
    const deepest = { 'has no limit on depth': Infinity, 'stops at 100 levels': 100 }[fault] ?? 256;
    if (levels + open.length > deepest) throw new Error('too deep');
  }
  return value;
}

export function answerTo({ id, method, params }, fault) {
  const inputSchema = fault === 'lists a tool whose schema has no type' ? {} : { type: 'object' };
  const result = {
    initialize: {
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 'handmade', version: '1' },
    },
    ping: {},
    'server/discover': fault === 'speaks 2026 without ttlMs' && {
      resultType: 'complete',
      supportedVersions: ['2026-07-28'],
      capabilities: {},
    },
    'tools/list': { tools: [{ name: 'one', inputSchema }] },
  }[method];
  if (result && fault === 'sends "error": null beside a result')
    return { jsonrpc: '2.0', id, result, error: null };
  if (method === 'initialize' && fault === 'opens with neither a result nor an error')
    return { jsonrpc: '2.0', id };
  if (result) return { jsonrpc: '2.0', id, result };
  return method === 'resources/read'
    ? failure(id, -32002, `there is no ${params?.uri}`)
    : failure(id, -32601, 'no such method');
}

/** One connection. `decode` makes a message of a frame, `send` sends one, and `kill` ends the connection. */
export function connection({ decode, send, kill }, fault) {
  let owed = [];
  const refuse = (error) => {
    if (fault === 'dies at a bad frame') return kill();
    const id = fault === 'refuses with the id null' ? null : undefined;
    send(failure(id, fault === 'refuses with -32603' ? -32603 : -32700, error.message));
  };
  const flush = () => {
    const answers = owed;
    owed = [];
    if (fault === 'mixes up answers in flight' && answers.length > 8)
      [answers[0].id, answers[1].id] = [answers[1].id, answers[0].id];
    for (const answer of answers) {
      if (fault === 'answers twice') send(answer);
      send(fault === 'sends a result and an error' && answer.error ? { ...answer, result: {} } : answer);
    }
  };
  const take = (message) => {
    if (message?.result || message?.error)
      return fault === 'answers an answer' && send(failure(message.id, -32600, 'no request'));
    if (typeof message?.method !== 'string') return refuse(new Error('no message'));
    if (message.id === undefined)
      return fault === 'answers notifications' && send(failure(undefined, -32601, 'no such method'));
    const id = {
      'makes every id a string': String(message.id),
      'takes the id 0 for none': message.id || undefined,
      'cuts ids at 32 characters': message.id.slice?.(0, 32) ?? message.id,
      'cuts ids at 255 characters': message.id.slice?.(0, 255) ?? message.id,
    };
    owed.push(answerTo({ ...message, id: fault in id ? id[fault] : message.id }, fault));
    // Answers are still owed when a half-close comes, which is read before the immediate runs.
    if (owed.length === 1) setTimeout(() => setImmediate(flush), 2);
  };
  return {
    flush,
    receive(frame) {
      let message;
      try {
        const limit = fault === 'stops short of a large limit' ? LARGE_LIMIT - 2 ** 19 : LIMIT;
        if (frame.length > limit && fault !== 'has no limit on size') throw new Error('too large');
        message = decode(frame);
      } catch (error) {
        return refuse(error);
      }
      if (!Array.isArray(message) || message.length === 0) return take(message);
      if (fault === 'answers a batch in one frame' && message[0].method)
        return send(message.map((item) => answerTo(item)));
      const taken = fault === 'takes only two items of a batch' ? 2 : message.length;
      message.slice(0, taken).forEach(take);
      for (const { id } of message.slice(taken)) send(failure(id, -32600, 'too many'));
    },
  };
}
