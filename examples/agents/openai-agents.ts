import { Agent, run } from '@openai/agents';
import { holdpointTools } from 'holdpoint/openai-agents';
import { scriptedModel } from './scripted/openai-agents.ts';
import { refundScript } from './scripted/script.ts';

const order = process.argv[2] ?? '1003';
const model = scriptedModel(refundScript(order));
const prompt = `Order ${order} arrived broken.`;

const agent = new Agent({ name: 'Support', model, tools: await holdpointTools() });
const result = await run(agent, prompt, { context: { holdpoint: { runId: `ticket-${order}` } } });
console.log(result.finalOutput);
