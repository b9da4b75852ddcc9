import { temporalBinary } from '../../src/runtime/temporal/binary.ts';

/** Fetched once here, and not by several tests at the same time. */
export default async function setup() {
  process.env.TEMPORAL_CLI_PATH = await temporalBinary(console.log);
}
