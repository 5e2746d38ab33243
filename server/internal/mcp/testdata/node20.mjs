// The conformance suite imports fs.globSync, which Node 20 lacks, for a command that we do not run.
// This file registers itself as a hook that gives that import a value.
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const fs = "data:text/javascript,export * from 'node:fs'; export const globSync = undefined;";

export function resolve(specifier, context, next) {
  const suite = context.parentURL?.endsWith("/conformance/dist/index.js");
  return next(suite && specifier === "fs" ? fs : specifier, context);
}

if (isMainThread) register(import.meta.url);
