export {
  websocketBinding,
  type WebSocketClientOptions,
  type WebSocketListenOptions,
} from '../bindings/websocket/node.js';
