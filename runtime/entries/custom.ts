export { framedBinding } from '../transport/binding.js';
