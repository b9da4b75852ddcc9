import { holdpointTools } from 'holdpoint/langchain';
import { createAgent } from 'langchain';
import { scriptedModel } from './scripted/langchain.ts';
import { refundScript } from './scripted/script.ts';

const order = process.argv[2] ?? '1005';
const model = scriptedModel(refundScript(order));
const messages = [{ role: 'user', content: `Order ${order} arrived broken.` }];

const agent = createAgent({ model, tools: await holdpointTools() });
const result = await agent.invoke({ messages }, { configurable: { thread_id: `ticket-${order}` } });
console.log(result.messages.at(-1)?.text);
