export async function runDemo(_: { auto: boolean; within?: string }): Promise<void> {}
