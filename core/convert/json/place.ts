export { Place } from '../place.js';
