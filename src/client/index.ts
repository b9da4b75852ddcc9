export type { CallView as Call } from '../contract/call.ts';
