/** What commands, routes and metrics call the parts of a Stream Processor. */
export const NAMES = { processor: 'processor', input: 'input', output: 'output', dlq: 'dlq' } as const
