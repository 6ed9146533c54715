// The lutra tool, for checking results on a device that has no Python.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/die.h"
#include "tools/cli/operators.h"
#include "tools/cli/outputs.h"
#include "tools/cli/threads.h"

static const char usage[] =
    "usage: lutra info\n"
    "       lutra run OP IN.npy... -o OUT.npy [OPTION...]\n"
    "\n"
    "info prints the version, the instruction set and the operators.\n"
    "run applies one operator to NumPy arrays. int8 and uint8 arrays are quantized codes.\n"
    "A file called - is standard input or output.\n"
    "\n"
    "  -o, --output FILE         where to write; replaced only once all is written\n"
    "  --input-type TYPE         read float64 as fp32, int64 as int32, or uint16 as bf16\n"
    "  --output-type TYPE        fp32, fp16, bf16, int32, qint8 or quint8 (default: the input's);\n"
    "                            bf16 is written as uint16\n"
    "  --input-quantization Q    SCALE,ZERO_POINT of an 8-bit input; repeat it for a second\n"
    "  --output-quantization Q   SCALE,ZERO_POINT[,MIN,MAX] of an 8-bit output\n"
    "  --arithmetic NAME         match tvm, executorch, tflite or onnx on quantized data\n"
    "  --min X, --max X          clamp's bounds (default: none)\n"
    "  --alpha X                 elu's factor (default: 1)\n"
    "  --negative-slope X        leaky_relu's slope (default: 0.01)\n"
    "  --axis N                  from the end if negative (default: -1, but 0 for take);\n"
    "                            0 makes choose_quantization per row\n"
    "  --scheme NAME             choose_quantization's: asymmetric (default) or symmetric\n"
    "  --order NAME              ascending or descending (default: ascending, but not for topk)\n"
    "  --k N                     how many topk keeps; 0 for the whole axis\n"
    "  --indices FILE            where topk writes its indices; -o, its values, is then optional\n"
    "  --index-type TYPE         of the indices written: int32, int64 (default), fp32 or fp64\n"
    "  --side NAME               searchsorted's: left (default) or right\n"
    "  --mode NAME               take's: checked (default), clip or wrap\n"
    "  --batch-dims N            take's (default: 0)\n"
    "  --threads N               0 for one a core (default: 1); the result is the same\n"
    "\n"
    "choose_quantization writes rows of (scale, zero point) for --output-type (default: qint8),\n"
    "which convert_per_channel reads. It dequantizes to fp32 unless told otherwise.\n"
    "LUTRA_MAX_ISA=scalar, or another name, in the environment caps the instruction set.\n"
    "\n"
    "examples:\n"
    "  lutra run gelu x.npy -o y.npy\n"
    "  lutra run add x.npy bias.npy -o y.npy\n"
    "  lutra run topk logits.npy --k 5 -o values.npy --indices indices.npy\n"
    "  lutra run convert x.npy -o q.npy --output-type qint8 --output-quantization 0.05,-3\n"
    "  lutra run tanh q.npy -o t.npy --input-quantization 0.05,-3 --output-quantization 0.0078,0\n";

static void run(int argc, char** argv) {
  struct options options = parse_options(argc, argv);
  const char* path = text_option(&options, option_output);
  const char* indices_path = options.values[option_indices][0];
  if (path == NULL && indices_path == NULL) die("run needs -o OUT.npy");
  const size_t threads = (size_t)integer_option(&options, option_threads, 1, 0, 1024);
  const struct results results = run_operator(&options, tool_threads(threads));
  refuse_unused_options(&options);
  struct output outputs[max_outputs];
  size_t count = 0;
  if (path != NULL) outputs[count++] = (struct output){path, &results.output};
  if (indices_path != NULL) outputs[count++] = (struct output){indices_path, &results.indices};
  write_outputs(outputs, count);
  free(results.output.data);
  free(results.indices.data);
}

static int finish_printing(void) {
  if (ferror(stdout) || fclose(stdout) != 0) die("standard output: %s", strerror(errno));
  return 0;
}

int main(int argc, char** argv) {
  // A file size limit then fails the write instead of ending the process.
  (void)signal(SIGXFSZ, SIG_IGN);
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
      (void)fputs(usage, stdout);
      return finish_printing();
    }
  }
  if (argc < 2) {
    (void)fputs(usage, stderr);
    return 1;
  }
  die_unless_success(lutra_initialize(NULL));
  if (strcmp(argv[1], "run") == 0) {
    run(argc - 2, argv + 2);
    return 0;
  }
  if (strcmp(argv[1], "info") == 0) {
    if (argc > 2) die("info takes no arguments, but was given %s", argv[2]);
    printf("version: %s\nisa: %s\n", lutra_version(), lutra_isa());
    print_operators();
  } else if (strcmp(argv[1], "--version") == 0) {
    printf("lutra %s\n", lutra_version());
  } else {
    die("there is no command \"%s\"; see lutra --help", argv[1]);
  }
  return finish_printing();
}
