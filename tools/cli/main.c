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
#include "tools/cli/usage.h"

// An operator takes at most one of these, and refuses the others.
static const char* second_output(const struct options* options) {
  if (is_given(options, option_parameters)) return options->values[option_parameters][0];
  return options->values[is_given(options, option_indices) ? option_indices : option_sum][0];
}

static void run(int argc, char** argv) {
  struct options options = parse_options(argc, argv);
  const char* path = text_option(&options, option_output);
  const char* second_path = second_output(&options);
  if (path == NULL && !is_given(&options, option_indices)) die("run needs -o OUT.npy");
  const size_t threads = (size_t)integer_option(&options, option_threads, 1, 0, 1024);
  const struct results results = run_operator(&options, tool_threads(threads));
  refuse_unused_options(&options);
  struct output outputs[max_outputs];
  size_t count = 0;
  if (path != NULL) outputs[count++] = (struct output){path, &results.output};
  if (second_path != NULL) outputs[count++] = (struct output){second_path, &results.second};
  write_outputs(outputs, count);
  free(results.output.data);
  free(results.second.data);
  free(options.inputs);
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
