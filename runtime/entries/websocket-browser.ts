export { websocketBinding } from '../bindings/websocket/browser.js';
