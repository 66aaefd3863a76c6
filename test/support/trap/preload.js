// For `node --import`: gives the built command a storage that can be made to freeze at a chosen step.

import { register } from 'node:module'
import { isMainThread } from 'node:worker_threads'

// `run` works on a thread of its own.
if (!isMainThread) register('./hooks.js', import.meta.url)
