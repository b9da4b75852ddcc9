import { holdpointTools } from 'holdpoint/langchain';
import { createAgent } from 'langchain';
import { fileSaver } from './scripted/file-saver.ts';
import { scriptedModel } from './scripted/langchain.ts';
import { refundScript } from './scripted/script.ts';

const order = process.argv[2] ?? '1006';
const model = scriptedModel(refundScript(order));
const messages = [{ role: 'user', content: `Order ${order} arrived broken.` }];
const checkpointer = fileSaver(`${order}.state`);

const agent = createAgent({ model, checkpointer, tools: await holdpointTools({ wait: false }) });
const config = { configurable: { thread_id: `ticket-${order}` } };
const begun = await checkpointer.getTuple(config);
const result = await agent.invoke(begun ? null : { messages }, config);
console.log(result.__interrupt__ ? 'Waiting. Run this again later.' : result.messages.at(-1)?.text);
