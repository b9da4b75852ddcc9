import type { EndedStatus, Verdict } from '../contract/call.ts';
import type { ErrorCode } from '../contract/errors.ts';
import type { Json, JsonObject } from '../contract/json.ts';
import type { Doubt } from '../contract/slack.ts';
import type { Authentication, Channel, Difference, EndReason, Obstacle, Revision } from './call.ts';
import type { Stage } from './ruling.ts';

interface Cast {
  person: string;
  verdict: Verdict;
  revision: number;
  channel: Channel;
  authentication: Authentication;
}

/** The occasions on which people are asked. */
export type Asking = 'stage.opened' | 'stage.reminded' | 'stage.escalated' | 'stage.joined';

/**
 * What can happen to a call. Whatever an agent, a person or a tool wrote goes in `detail`, the one
 * part of an event that can be erased later.
 */
export type CallEvent =
  | {
      type: 'call.submitted';
      agent: string;
      tool: string;
      tenant: string;
      user?: string;
      runId?: string;
      policyHash: string;
      detail: { args: JsonObject; summary?: string; reason?: string; facts?: JsonObject; sums?: JsonObject };
    }
  | { type: 'call.repeated'; runId?: string }
  | { type: 'call.allowed'; rule: string; revision: number; policyHash: string }
  | { type: 'review.opened'; rule: string; revision: number; policyHash: string; stages: Stage[] }
  | { type: Asking; stage: number; asked: string[] }
  | { type: 'stage.unreached' | 'stage.reached'; stage: number }
  | (Cast & {
      type: 'decision.recorded';
      stage?: number;
      groups: string[];
      rule?: string;
      policyHash: string;
      detail: { comment?: string; summary?: string; facts?: JsonObject };
    })
  | (Cast & {
      type: 'decision.refused';
      code: ErrorCode;
      /** Why a Slack account was taken for nobody. `person` is then `slack:` and the account's id. */
      stranger?: Doubt | 'not_in_policy';
      detail?: { email?: string };
    })
  | {
      type: 'call.revised';
      revision: number;
      cause: Revision['cause'];
      person?: string;
      detail: { changes: Difference[]; comment?: string };
    }
  | { type: 'call.approved'; revision: number }
  | { type: 'call.held'; kind: Obstacle['kind']; because: string }
  | {
      type: 'attempt.started';
      attempt: number;
      revision: number;
      rule?: string;
      policyHash: string;
      detail?: { facts?: JsonObject };
    }
  | { type: 'attempt.detached'; attempt: number }
  | { type: 'attempt.failed'; attempt: number; ambiguous: boolean; detail: { error: string } }
  | {
      type: 'attempt.reported_late';
      attempt: number;
      outcome: string;
      detail: { result?: Json; error?: string };
    }
  | {
      type: `call.${EndedStatus}`;
      reason: EndReason;
      by?: string;
      rule?: string;
      policyHash: string;
      detail: { note?: string; result?: Json };
    }
  | {
      type: 'delivery.sent' | 'delivery.failed';
      channel: string;
      kind: string;
      to: string;
      detail?: { error: string };
    };

/** What can happen to the deployment as a whole. */
export type DeploymentEvent =
  | { type: 'policy.activated'; policyHash: string }
  | { type: 'session.started'; sessionId: string; person: string; authentication: Authentication }
  | { type: 'session.revoked'; sessionId: string; person: string; by?: string }
  | { type: 'key.created' | 'key.revoked'; keyId: string; agent?: string; person?: string }
  | {
      type: 'pause.set' | 'pause.lifted';
      by: string;
      tool?: string;
      agent?: string;
      tenant?: string;
      detail?: { comment?: string };
    };
