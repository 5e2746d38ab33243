// Fetches the WASM module. The npm package's development build replaces this file; see pack.mjs.

/** The engine's file, relative to the loader; the build fills it in. */
declare const ENGINE_FILE: string;

/** Bundlers recognise this form, and copy the file. */
export const engineUrl = (): URL => new URL(ENGINE_FILE, import.meta.url);

export const fetchEngine = (): Promise<WebAssembly.Module> => WebAssembly.compileStreaming(fetch(engineUrl()));
