export type {
  CallPage,
  CallView as Call,
  ClaimedCall,
  EventView,
  Status,
  ToolView,
} from '../contract/call.ts';
export type {
  CallFilter,
  DecisionRequest,
  PauseScope,
  PauseView,
  Report,
  Settlement,
} from '../contract/requests.ts';
export { HoldpointError, type HoldpointErrorCode, ToolError } from './errors.ts';
export {
  type CallOptions,
  Holdpoint,
  type HoldpointOptions,
  type Origin,
  type SubmitOptions,
  type WaitOptions,
} from './holdpoint.ts';
