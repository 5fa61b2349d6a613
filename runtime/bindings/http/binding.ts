import { callsBinding } from '../../transport/calls/binding.js';
import { CallsClient } from '../../transport/calls/client.js';
import { clientWith } from '../../transport/client.js';
import type { Wire } from '../../transport/types.js';
import { HttpCallChannel } from './call-channel.js';
import { httpCodec } from './codec.js';
import type { HttpClientOptions } from './connector.js';
import { listenForHttp, type HttpListenOptions } from './listen.js';
import { SseCallChannel } from './sse-channel.js';

const wire: Wire = { name: 'http', codec: httpCodec };

/** Streamable HTTP, for both eras on one path. */
export const httpBinding = callsBinding<HttpClientOptions, HttpListenOptions, string>(wire, {
  connect: (...args) => new HttpCallChannel(...args),
  listen: listenForHttp,
});

/** The deprecated HTTP+SSE, which is for connecting only. */
export const sseClientTransport = clientWith<HttpClientOptions, string>(
  wire,
  (url, options) =>
    new CallsClient(httpCodec, options, (receiver) => new SseCallChannel(url, receiver, options)),
);
