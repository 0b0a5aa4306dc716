import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cached, missing, onPath } from './programs.ts';

const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';

/** The release of Apache Kafka that tests compare with. */
export const KAFKA_VERSION = '4.1.1';

function pom(coordinates: string[]): string {
  const dependencies = coordinates.map((coordinate) => {
    const [group, artifact, version, classifier = ''] = coordinate.split(':');
    return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version><classifier>${classifier}</classifier></dependency>`;
  });
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>headrace</groupId><artifactId>jars</artifactId><version>0</version>
  <dependencies>${dependencies.join('\n')}</dependencies>
</project>`;
}

function fetchJars(dir: string, coordinates: string[]): boolean {
  if (!onPath('mvn')) return false;
  console.log(`Fetching ${coordinates.join(' ')} into ${dir}`);
  fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(path.join(dir, 'pom.xml'), pom(coordinates));
  const args = ['-q', '-B', COPY_DEPENDENCIES, '-DincludeScope=runtime', '-DoutputDirectory=jars'];
  return spawnSync('mvn', args, { cwd: dir, stdio: 'inherit' }).status === 0;
}

/**
 * A classpath for `java -cp` with these `group:artifact:version[:classifier]` artifacts and all they depend on. The cache
 * knows them by `name` alone, so put the version in it. Undefined, after a named skip, without Java or Maven.
 */
export function fromMaven(name: string, coordinates: string[]): string | undefined {
  const dir = onPath('java') && cached(name, (target) => fetchJars(target, coordinates));
  return missing(`${name} (fetched with Maven, run with Java)`, dir)
    ? undefined
    : path.join(dir, 'jars', '*');
}
