import { z } from 'zod';
import { callSchema } from './call.ts';

export const webhookTypeSchema = z.enum(['call.pending', 'call.decided', 'call.ended']);
export type WebhookType = z.infer<typeof webhookTypeSchema>;

export const webhookEventSchema = z.object({
  type: webhookTypeSchema,
  timestamp: z.string(),
  data: z.object({
    call: callSchema,
    /** On `call.ended`: every run that asked for this call. */
    runIds: z.array(z.string()).optional(),
    /** On `call.pending`, for a webhook with `links: true`. */
    links: z.array(z.object({ person: z.string(), email: z.string(), url: z.string() })).optional(),
  }),
});
export type WebhookEvent = z.infer<typeof webhookEventSchema>;
