/**
 * fast-check's parameters for a fuzz test. CI makes the same few runs each time.
 * `FUZZ_TIMES` multiplies them, and `FUZZ_SEED` picks others.
 */
export function fuzzing(runs: number): { numRuns: number; seed: number } {
  return { numRuns: runs * Number(process.env.FUZZ_TIMES ?? 1), seed: Number(process.env.FUZZ_SEED ?? 1) }
}
