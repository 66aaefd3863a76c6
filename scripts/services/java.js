// Java and Maven: those of the machine where they will do, and otherwise conda-forge's.

import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fromCondaForge, installOnce } from './install.js'
import { findProgram, run } from './processes.js'

const OLDEST_JAVA = 17
const COPY_JARS = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies'

/** For programs that end within seconds, and gain nothing from the optimising compiler. */
export const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC']

/** @param {string | undefined} java */
async function isRecent(java) {
  if (!java || !existsSync(java)) return false
  const version = await run([java, '--version']).catch(() => '')
  return Number(version.match(/\d+/)?.[0]) >= OLDEST_JAVA
}

/** Gives the folder that holds `java` and `keytool`. */
export async function findJava() {
  const { JAVA_HOME } = process.env
  for (const java of [JAVA_HOME && join(JAVA_HOME, 'bin', 'java'), findProgram('java')]) {
    if (await isRecent(java)) return dirname(realpathSync(java))
  }
  return dirname(realpathSync(join(await fromCondaForge('openjdk', `${OLDEST_JAVA}`), 'java')))
}

/** @param {string} artifact */
function dependencyXml(artifact) {
  const [group, name, version] = artifact.split(':')
  return `<dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></dependency>`
}

/**
 * Gives a class path of the artifacts and all that they need.
 * @param {string} name
 * @param {string[]} artifacts Each as group:name:version.
 * @param {string} javaBin
 */
export async function fromMavenCentral(name, artifacts, javaBin) {
  const installed = await installOnce(name, async (folder) => {
    const mvn = findProgram('mvn') ?? join(await fromCondaForge('maven', '3'), 'mvn')
    mkdirSync(folder)
    writeFileSync(
      join(folder, 'pom.xml'),
      `<project>
        <modelVersion>4.0.0</modelVersion>
        <groupId>millrace</groupId><artifactId>services</artifactId><version>1</version>
        <dependencies>${artifacts.map(dependencyXml).join('')}</dependencies>
      </project>`,
    )
    const MAVEN_OPTS = `${QUICK_START[0]} ${process.env.MAVEN_OPTS ?? ''}`
    const env = { ...process.env, MAVEN_OPTS, JAVA_HOME: dirname(javaBin) }
    await run([mvn, '--batch-mode', '--quiet', COPY_JARS, '-DoutputDirectory=jars'], { cwd: folder, env })
  })
  return join(installed, 'jars', '*')
}
