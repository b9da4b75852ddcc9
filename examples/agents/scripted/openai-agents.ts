import { type AgentInputItem, setTracingDisabled } from '@openai/agents';
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from '@openai/agents/testing';
import { nextCalls, type Script } from './script.ts';

setTracingDisabled(true);

export function scriptedModel(script: Script): ScriptedModel {
  const step = modelResponder(({ request }) => {
    const results = (request.input as AgentInputItem[]).flatMap((item) =>
      item.type === 'function_call_result' ? [(item.output as { text: string }).text] : [],
    );
    const calls = nextCalls(script, results.length).map(({ id, tool, args }) =>
      functionCall(tool, args, { callId: id }),
    );
    return calls.length ? calls : [assistantMessage(results.join('\n'))];
  });
  return new ScriptedModel(Array(script.length + 1).fill(step));
}
