export { default } from '../starter/tools.ts';
