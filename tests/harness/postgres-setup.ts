// Starts the one server on which the `postgres` project gives each site a database of its own.
import type { TestProject } from 'vitest/node';
import { startPostgres } from './postgres.mjs';

declare module 'vitest' {
  interface ProvidedContext {
    postgres?: string;
  }
}

export default async function setup(project: TestProject) {
  const postgres = await startPostgres();
  project.provide('postgres', postgres.server);
  return postgres.remove;
}
