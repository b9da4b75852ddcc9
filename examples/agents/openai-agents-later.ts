import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent, RunState, run } from '@openai/agents';
import { holdpointTools } from 'holdpoint/openai-agents';
import { scriptedModel } from './scripted/openai-agents.ts';
import { refundScript } from './scripted/script.ts';

const order = process.argv[2] ?? '1004';
const model = scriptedModel(refundScript(order));
const prompt = `Order ${order} arrived broken.`;
const file = `${order}.state`;

const tools = await holdpointTools({ runId: `ticket-${order}`, wait: false });
const agent = new Agent({ name: 'Support', model, tools });
const input = existsSync(file) ? await RunState.fromString(agent, readFileSync(file, 'utf8')) : prompt;
const result = await run(agent, input);
writeFileSync(file, result.state.toString());
console.log(result.interruptions.length ? 'Waiting. Run this again later.' : result.finalOutput);
