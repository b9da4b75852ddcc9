import { AIMessage, type BaseMessage, fakeModel } from 'langchain';
import { nextCalls, type Script } from './script.ts';

export function scriptedModel(script: Script): ReturnType<typeof fakeModel> {
  function respond(messages: BaseMessage[]): AIMessage {
    const results = messages.filter(({ type }) => type === 'tool').map(({ text }) => text);
    const calls = nextCalls(script, results.length).map(({ id, tool, args }) => ({ id, name: tool, args }));
    return new AIMessage({ content: calls.length ? '' : results.join('\n'), tool_calls: calls });
  }
  return script.reduce((model) => model.respond(respond), fakeModel().respond(respond));
}
