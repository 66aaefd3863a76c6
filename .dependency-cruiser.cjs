// The import rules, checked by `npm run imports`. CONTRIBUTING.md says what each folder is for.

const FEATURES = ['sources', 'processors', 'views', 'deliveries', 'tables', 'journeys']

/** What src/ holds, from the top down. Nothing imports from a layer above its own. */
const LAYERS = [
  ['cli', 'api', 'index'],
  ['compat'],
  ['authoring'],
  ['project'],
  FEATURES,
  ['streams'],
  ['runtime'],
  ['storage'],
  ['connections', 'formats', 'sandbox', 'mqtt'],
  ['filter'],
  ['model'],
]

const TESTS = '\\.test\\.ts$|/testing/'

/** Matches the files of these parts of src/, and captures the part's name. */
function within(parts) {
  return `^src/(${parts.join('|')})(?:/|\\.ts$)`
}

const pointDown = LAYERS.slice(1).map((layer, index) => ({
  name: 'imports-point-down',
  comment: 'Move what is shared down, or have the higher layer hand it in.',
  from: { path: within(layer), pathNot: TESTS },
  to: { path: within(LAYERS.slice(0, index + 1).flat()) },
}))

const rules = [
  ...pointDown,
  {
    name: 'features-stay-apart',
    comment: 'Features meet on streams. What one needs from another is handed to it by project/.',
    from: { path: within(FEATURES), pathNot: TESTS },
    to: { path: within(FEATURES), pathNot: '^src/$1/' },
  },
  {
    name: 'verify-recomputes-views',
    comment:
      'A check that used the engine would repeat its faults. It may know definitions and stored formats.',
    from: { path: '^src/views/trust/(verify/|joiner)', pathNot: TESTS },
    to: {
      path: '^src/(views/|filter/plan)',
      pathNot: [
        '^src/views/trust/(verify/|(built|damage|history|joiner|order)\\.ts$)',
        '^src/views/(view|result|engine/input|stored/(tables|node-row|document-row)|serving/indexes/terms)\\.ts$',
      ],
    },
  },
  {
    name: 'verify-recomputes-rows',
    comment: 'A check may make a row of one message as the delivery does, but shares none of its batching.',
    from: { path: '^src/deliveries/verify/', pathNot: TESTS },
    to: {
      path: '^src/deliveries/',
      pathNot: [
        '^src/deliveries/(verify/|loads/(history|loads)\\.ts$)',
        '^src/deliveries/(audit|delivery|destination|open-destination|epoch|item|rows|state)\\.ts$',
      ],
    },
  },
  {
    name: 'no-cycles',
    comment: 'Move what both files need into a third.',
    from: { pathNot: TESTS },
    to: { circular: true },
  },
  {
    name: 'every-folder-has-a-layer',
    comment: 'Give a new folder of src/ its place in LAYERS. Source imports no file from outside src/.',
    from: { path: '^src/', pathNot: TESTS },
    to: { dependencyTypes: ['local'], pathNot: within(LAYERS.flat()) },
  },
  {
    name: 'only-what-ships',
    comment: 'Users install no development dependencies. Those that the build bundles are inside dist/.',
    from: { path: '^src/', pathNot: TESTS },
    to: {
      dependencyTypes: ['npm-dev', 'npm-no-pkg', 'unknown'],
      pathNot: 'node_modules/(yaml|@platformatic/kafka)/',
    },
  },
  {
    name: 'no-test-code',
    comment: 'Tests and their support are not part of the package.',
    from: { path: '^src/', pathNot: TESTS },
    to: { path: TESTS, dependencyTypes: ['local'] },
  },
  {
    name: 'console-speaks-http',
    comment: 'The console uses only the public HTTP API. It may import the types of its replies.',
    from: { path: '^console/', pathNot: TESTS },
    to: { path: '^src/', dependencyTypesNot: ['type-only'] },
  },
]

module.exports = {
  forbidden: rules.map((rule) => ({ ...rule, severity: 'error' })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default'],
    },
  },
}
