export { z } from 'zod';
export { money } from './core/money.ts';
export { defineTool, type ToolDefinition } from './tools/define.ts';
export { started, ToolError, UncertainError } from './tools/signals.ts';
export type { CallContext, Observation, ObserveContext, RunContext, Tool } from './tools/tool.ts';
