import { generateText, stepCountIs } from 'ai';
import { holdpointTools } from 'holdpoint/ai';
import { scriptedModel } from './scripted/ai.ts';
import { refundScript } from './scripted/script.ts';

const order = process.argv[2] ?? '1001';
const model = scriptedModel(refundScript(order));
const prompt = `Order ${order} arrived broken.`;

const tools = await holdpointTools({ runId: `ticket-${order}` });
const { text } = await generateText({ model, tools, prompt, stopWhen: stepCountIs(10) });
console.log(text);
