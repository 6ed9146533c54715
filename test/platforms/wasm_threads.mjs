// usage: node wasm_threads.mjs MODULE
//
// Runs wasm_threads.c: its main() here, and its serve() on a Worker.
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";
import { Worker, isMainThread, workerData } from "node:worker_threads";

const wasi = new WASI({ version: "preview1" });
const instantiate = ({ module, memory }) =>
  new WebAssembly.Instance(module, { env: { memory }, ...wasi.getImportObject() });

if (isMainThread) {
  const shared = {
    module: new WebAssembly.Module(readFileSync(process.argv[2])),
    memory: new WebAssembly.Memory({ initial: 1024, maximum: 1024, shared: true }),
  };
  const instance = instantiate(shared);
  const worker = new Worker(new URL(import.meta.url), { workerData: shared });
  worker.on("online", () => process.exit(wasi.start(instance)));
} else {
  const { exports } = instantiate(workerData);
  // Every instance starts with the same stack.
  exports.__stack_pointer.value = exports.worker_stack_top();
  exports.serve();
}
