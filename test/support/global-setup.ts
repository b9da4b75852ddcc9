import { CACHE, temporalBinary } from '../../src/runtime/temporal/binary.ts';

export default async function setup() {
  process.env.PATH += `:${CACHE}/test-programs/bin`;
  // Fetched once here, and not by several tests at the same time.
  process.env.TEMPORAL_CLI_PATH = await temporalBinary(console.log);
}
