import { httpBinding } from '../bindings/http/binding.js';

export const { clientTransport: httpClientTransport, listen: listenHttp, serve: serveHttp } = httpBinding;
export { sseClientTransport } from '../bindings/http/binding.js';
export type { HttpClientOptions } from '../bindings/http/connector.js';
export type { HttpListenOptions } from '../bindings/http/listen.js';
export { startProxy } from '../proxy/relay.js';
export type { Call, ProxyOptions } from '../proxy/types.js';
