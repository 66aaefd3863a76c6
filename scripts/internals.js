// What the scripts, the benchmark and the tests reach for in the built code, as dist/internals.js.
// These are the very objects that the command uses, so a preloaded script can patch them. Users cannot import it.

export { explainFailure } from '../src/cli/exit.ts'
export { programFor } from '../src/cli/program.ts'
export { run } from '../src/cli/run.ts'
export { Terminal } from '../src/cli/terminal.ts'
export { systemOf } from '../src/deliveries/systems.ts'
export { ProcessorWorker } from '../src/processors/worker.ts'
export { OPERATIONS } from '../src/project/features.ts'
export { projectJsonSchema } from '../src/project/settings.ts'
export { Runtime } from '../src/runtime/runtime.ts'
export { CaptureWorker } from '../src/sources/capture/worker.ts'
export { KafkaPublisher } from '../src/storage/kafka/writing/kafka-publisher.ts'
export { PairedOwner } from '../src/storage/paired/paired-owner.ts'
export { Database } from '../src/storage/sqlite/database.ts'
export { connect } from '../src/storage/sqlite/driver.ts'
