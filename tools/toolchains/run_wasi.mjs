// usage: node run_wasi.mjs MODULE [ARGUMENT...]
//
// Runs a WebAssembly program that was built for WASI. It sees the environment, and no files.
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
// GoogleTest could not write the files that these name. Bazel can do without.
const { XML_OUTPUT_FILE, TEST_PREMATURE_EXIT_FILE, ...env } = process.env;
const wasi = new WASI({ version: "preview1", args, env });
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), wasi.getImportObject());
process.exitCode = wasi.start(instance);
