import { once } from 'node:events';
import { connect as dial, createServer } from 'node:net';

// Transports that share no code with the runtime, for the harness to pass and for faults to be put into.

export const LINES = {
  frame: (text) => Buffer.from(`${text}\n`),
  /** Where the first frame's text starts and ends, and where the next frame starts. */
  find(bytes, searched) {
    const end = bytes.indexOf('\n', searched);
    return end < 0 ? undefined : [0, end, end + 1];
  },
};

export const HEADERS = {
  frame: (text) => Buffer.from(`Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`),
  find(bytes) {
    const [header, length] = /^Content-Length: (\d+)\r\n\r\n/.exec(bytes.toString('latin1', 0, 40)) ?? [];
    const end = header?.length + Number(length);
    return end <= bytes.length ? [header.length, end, end] : undefined;
  },
};

export class StreamTransport {
  isClosed = false;
  buffer = Buffer.alloc(0);
  length = 0;
  waiting = new Set();

  constructor({ input, output }, framing = LINES) {
    Object.assign(this, { input, output, framing });
    for (const stream of new Set([input, output])) stream.on('error', (error) => this.broke(error));
  }

  async start() {
    this.input.on('data', (chunk) => this.read(chunk));
    this.input.on('end', () => this.ended()).on('close', () => this.ended());
  }

  async send(message) {
    if (this.isClosed) throw new Error('the transport is closed');
    await this.write(this.framing.frame(this.encode(message)));
  }

  encode(message) {
    return JSON.stringify(message);
  }

  write(bytes) {
    return new Promise((resolve, reject) => {
      this.waiting.add(reject);
      this.output.write(bytes, (error) => (this.waiting.delete(reject), error ? reject(error) : resolve()));
    });
  }

  read(chunk) {
    if (this.length + chunk.length > this.buffer.length)
      this.buffer = Buffer.concat([this.buffer.subarray(0, this.length)], 2 * (this.length + chunk.length));
    let searched = this.length;
    this.length += chunk.copy(this.buffer, this.length);
    for (
      let found;
      (found = this.framing.find(this.buffer.subarray(0, this.length), searched));
      searched = 0
    ) {
      const [start, end, next] = found;
      const text = this.buffer.toString('utf8', start, end);
      [this.buffer, this.length] = [this.buffer.subarray(next), this.length - next];
      this.receive(text);
    }
  }

  receive(text) {
    try {
      this.deliver(JSON.parse(text));
    } catch (error) {
      this.report(error);
    }
  }

  deliver(message) {
    if (!this.isClosed) this.onmessage?.(message);
  }

  report(error) {
    this.onerror?.(error);
  }

  broke(error) {
    if (!this.isClosed) this.report(error);
    this.ended();
  }

  ended() {
    this.finish();
  }

  async close() {
    this.finish();
  }

  finish() {
    if (this.isClosed) return;
    this.isClosed = true;
    this.output.end();
    this.failWaiting();
    this.onclose?.();
  }

  failWaiting() {
    for (const reject of this.waiting) reject(new Error('the transport was closed'));
  }
}

/** `spoil` gets each end before it is started, and its side. */
export function pipeSubject(spoil = () => {}, framing = LINES) {
  return {
    connect({ tap }) {
      const pipes = tap.pipes();
      const [client, server] = ['client', 'server'].map((side) => {
        const end = new StreamTransport(pipes[side], framing);
        spoil(end, side);
        return end;
      });
      return { client, server };
    },
  };
}

async function connectOverTcp({ accept, tap }) {
  const end = (socket) => new StreamTransport({ input: socket.setNoDelay(), output: socket }, HEADERS);
  const listener = createServer((socket) => accept(end(socket))).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = new URL(await tap.url(`tcp://127.0.0.1:${listener.address().port}`));
  return { client: end(dial(port, '127.0.0.1')), close: () => listener.close() };
}

/** Each message is cloned, and delivered in a later turn. */
function connectInMemory() {
  const ends = [0, 1].map((index) => {
    const inbox = [];
    let isStarted = false;
    let isClosed = false;
    const flush = () => {
      while (isStarted && inbox.length > 0) inbox.shift()();
    };
    const finish = () => {
      if (isClosed) return;
      isClosed = true;
      ends[1 - index].later('finish');
      end.onclose?.();
    };
    const steps = { finish, deliver: (message) => isClosed || end.onmessage?.(message) };
    const end = {
      later: (step, message) => (inbox.push(() => steps[step](message)), setImmediate(flush)),
      start: async () => ((isStarted = true), flush()),
      close: async () => finish(),
      async send(message) {
        if (isClosed) throw new Error('the transport is closed');
        ends[1 - index].later('deliver', structuredClone(message));
      },
    };
    return end;
  });
  return { client: ends[0], server: ends[1] };
}

export const SOUND = {
  'lines over pipes': pipeSubject(),
  'headers over TCP': { connect: connectOverTcp },
  'clones in memory': { connect: connectInMemory },
};
