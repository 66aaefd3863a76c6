// Everything that this file imports is loaded for `millrace --help`. The rest loads when a command runs.

import { Command, InvalidArgumentError, Option } from 'commander'
import { OPERATIONS, type ProjectOperation } from '../project/features.ts'
import { packageInfo } from '../project/package-info.ts'
import { EXIT, explainFailure } from './exit.ts'
import { OutputClosed, Terminal } from './terminal.ts'

const VERBS_SHOWN_MAX = 8

/** Runs a command line, and gives the exit status. */
export async function runProgram(args: readonly string[]): Promise<number> {
  const terminal = new Terminal()
  let status: number = EXIT.done
  try {
    const program = await programFor(args, terminal, (ended) => (status = ended))
    await program.parseAsync(args, { from: 'user' })
    return status
  } catch (error) {
    return error instanceof OutputClosed ? EXIT.done : explainFailure(error, terminal)
  }
}

/** All commands. Only those that `args` names have their options, which need their schemas. */
export async function programFor(
  args: readonly string[],
  terminal: Terminal,
  setStatus: (status: number) => void,
): Promise<Command> {
  const program = new Command('millrace').description(packageInfo.description)
  if (!hasOwnVersion(args)) program.version(packageInfo.version)
  program
    .option('-p, --project <path>', 'the folder of millrace.yaml, or the file (default: the current folder)')
    .addOption(
      new Option(
        '-c, --config <path>',
        'the folder of a Farm Data or Stream Processor configuration, or its file',
      ).conflicts('project'),
    )
    .addOption(
      new Option('--shape <shape>', 'with -c, the shape of documents (default: flat)').choices([
        'flat',
        'nested',
      ]),
    )
    .option('--data <folder>', 'where the data lives (default: .millrace beside the project file)')
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => usageOf(command) })
    .addHelpText('after', '\nExit status: 0 done, 1 failed, 2 bad usage or project, 3 some records rejected.')
    .exitOverride()
  addProjectCommands(program, terminal, setStatus)
  for (const operation of Object.values<ProjectOperation>(OPERATIONS)) {
    const command = addCommand(program, operation)
    if (!args.some((arg) => arg === command.name() || arg === command.parent?.name())) continue
    const { completeCommand, perform } = await import('./operation-command.ts')
    completeCommand(command, operation).action(async () =>
      setStatus(await perform(command, operation, terminal)),
    )
  }
  return program
}

/** The commands that do not operate an open project, and so have no route. */
function addProjectCommands(program: Command, terminal: Terminal, setStatus: (status: number) => void): void {
  program
    .command('init [folder]')
    .description("Write a small working project, or one drawn from a database's tables")
    .option('--from <url>', 'the database: postgres://…, mysql://… or mongodb://…')
    .option('--root <table>', "with --from, the table whose rows become the view's documents")
    .action(async (folder, options) =>
      (await import('./init.ts')).init(folder ?? program.opts().project, options, terminal),
    )
  program
    .command('check')
    .description('Validate the project, test its connections, and print each join with its plan')
    .action(async () => (await import('./check.ts')).check(program.opts(), terminal))
  program
    .command('run')
    .description('Run every stage, and serve HTTP')
    .option('--port <number>', 'the port; 0 picks a free one (default: server.port, or 3000)', parsePort)
    .option('--host <address>', 'the address to listen on (default: server.host, or 127.0.0.1)')
    .option('--until-idle', 'serve nothing, and exit once no stage has work')
    .addOption(
      new Option('--watch', 'take edits of the project file and its scripts without a restart').conflicts(
        'untilIdle',
      ),
    )
    .action(async (_, command) => {
      const { runOnThread } = await import('./run-thread.ts')
      setStatus(await runOnThread(command.optsWithGlobals(), terminal))
    })
  program
    .command('test [files...]')
    .description("Run the project's *.test.yaml files in memory, on a virtual clock")
    .option('--name <text>', 'only the tests whose names hold this')
    .option('--json', 'print the results as JSON')
    .action(async (files, _, command) =>
      setStatus(await (await import('./test.ts')).test(files, command.optsWithGlobals(), terminal)),
    )
  program
    .command('types')
    .description('Print TypeScript types for the streams and the documents')
    .option('--out <file>', 'write them to this file')
    .addOption(
      new Option('--numbers <form>', 'how the reader parses long numbers (default: exact)').choices([
        'exact',
        'rounded',
        'script',
      ]),
    )
    .option('--offline', 'use the project file alone, and neither the data nor the sources')
    .action(async (_, command) => (await import('./types.ts')).types(command.optsWithGlobals(), terminal))
  program
    .command('indexer')
    .description("Create the views' collections and indexes in MongoDB")
    .option('--dry-run', 'print them, and connect to nothing')
    .action(async (_, command) => (await import('./indexer.ts')).indexer(command.optsWithGlobals(), terminal))
  program
    .command('backup <file>')
    .description('Write the embedded data to a file, also while the project runs')
    .option('--replace', 'replace an earlier backup of that name')
    .option('--json', 'print the result as JSON')
    .action(async (file, _, command) =>
      (await import('./backup.ts')).backupCommand(file, command.optsWithGlobals(), terminal),
    )
  program
    .command('restore <file>')
    .description('Make a backup the embedded data')
    .option('--replace', 'if the folder has data, put that aside in a subfolder')
    .option('--json', 'print the result as JSON')
    .action(async (file, _, command) =>
      (await import('./backup.ts')).restoreCommand(file, command.optsWithGlobals(), terminal),
    )
  program
    .command('move')
    .description("Fill the project's Kafka and MongoDB from its embedded data")
    .requiredOption('--from <path>', 'the embedded data folder, or a backup')
    .option('--json', 'print the result as JSON')
    .action(async (_, command) =>
      (await import('./move.ts')).moveCommand(command.optsWithGlobals(), terminal),
    )
  program
    .command('hash-password')
    .description("Read a password from standard input, and print its hash for a user's settings")
    .action(async () => (await import('./hash-password.ts')).printPasswordHash(terminal))
}

/** The program's --version would otherwise win over that of a command, wherever it stands. */
function hasOwnVersion(args: readonly string[]): boolean {
  return Object.values<ProjectOperation>(OPERATIONS).some(
    ({ command: { usage, options } }) =>
      options?.includes('version') &&
      usage.split(' ').every((word) => /^[<[]/.test(word) || args.includes(word)),
  )
}

function addCommand(program: Command, { summary, command: { usage, family } }: ProjectOperation): Command {
  const [first = '', ...rest] = usage.split(' ')
  if (family) program.command(first).description(family).helpCommand(false)
  const parent = program.commands.find((command) => command.name() === first)
  return (parent?.command(rest.join(' ')) ?? program.command(usage)).description(summary)
}

function usageOf(command: Command): string {
  const names = command.commands.map((verb) => verb.name())
  const verbs = names.length > VERBS_SHOWN_MAX ? 'command' : names.join('|')
  const args = command.registeredArguments.map((argument) => {
    const name = argument.name() + (argument.variadic ? '...' : '')
    return argument.required ? `<${name}>` : `[${name}]`
  })
  return [command.name(), ...args, ...(verbs ? [`[${verbs}]`] : [])].join(' ')
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text)
  throw new InvalidArgumentError('Give a number from 0 to 65535.')
}
