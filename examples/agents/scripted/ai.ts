import { MockLanguageModelV3 } from 'ai/test';
import { nextCalls, type Script } from './script.ts';

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

export function scriptedModel(script: Script): MockLanguageModelV3 {
  return new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const results = prompt
        .flatMap((message) => (message.role === 'tool' ? message.content : []))
        .map((part) => JSON.stringify('output' in part && 'value' in part.output && part.output.value));
      const calls = nextCalls(script, results.length).map(({ id, tool, args }) => ({
        type: 'tool-call' as const,
        toolCallId: id,
        toolName: tool,
        input: JSON.stringify(args),
      }));
      return {
        content: calls.length ? calls : [{ type: 'text', text: results.join('\n') }],
        finishReason: { unified: calls.length ? 'tool-calls' : 'stop', raw: undefined },
        usage,
        warnings: [],
      };
    },
  });
}
