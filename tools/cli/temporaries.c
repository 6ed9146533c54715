#include "tools/cli/temporaries.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/cli/destination.h"

// Empty where there is none. They change only while signals are held, as a name that is not ours
// may be another run's.
static char paths[max_temporaries][PATH_MAX + 32];

sigset_t hold_signals(void) {
  sigset_t all, before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  return before;
}

void release_signals(const sigset_t* held) { sigprocmask(SIG_SETMASK, held, NULL); }

void temporary_remove(size_t index) {
  const sigset_t held = hold_signals();
  if (paths[index][0] != '\0') unlink(paths[index]);
  paths[index][0] = '\0';
  release_signals(&held);
}

void temporaries_remove_all(void) {
  for (size_t i = 0; i < max_temporaries; i++) temporary_remove(i);
}

static void remove_and_reraise(int signal_number) {
  temporaries_remove_all();
  (void)signal(signal_number, SIG_DFL);
  (void)raise(signal_number);
}

static bool is_fatal(int signal_number) {
  static const int harmless[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
  for (size_t i = 0; i < sizeof harmless / sizeof harmless[0]; i++) {
    if (signal_number == harmless[i]) return false;
  }
  return true;
}

static void catch_fatal_signals(void) {
  const struct sigaction catching = {.sa_handler = remove_and_reraise};
  for (int number = 1; number <= SIGRTMAX; number++) {
    struct sigaction current;
    // A signal that is ignored, as under nohup, stays ignored.
    if (is_fatal(number) && sigaction(number, NULL, &current) == 0 && current.sa_handler == SIG_DFL)
      sigaction(number, &catching, NULL);
  }
}

int temporary_create(size_t index, const char* path, mode_t mode) {
  catch_fatal_signals();
  const sigset_t held = hold_signals();
  int descriptor;
  // Not mkstemp, whose mode would leave out the umask and the folder's default permissions.
  unsigned attempt = 0;
  do {
    (void)snprintf(paths[index], sizeof paths[index], "%.*s.lutra-%u.tmp", folder_length(path),
                   path, attempt++);
    descriptor = open(paths[index], O_WRONLY | O_CREAT | O_EXCL, mode);
  } while (descriptor < 0 && errno == EEXIST);
  if (descriptor < 0) paths[index][0] = '\0';
  release_signals(&held);
  return descriptor;
}

bool temporary_rename(size_t index, const char* path) {
  const sigset_t held = hold_signals();
  const bool is_renamed = rename(paths[index], path) == 0;
  if (is_renamed) paths[index][0] = '\0';
  release_signals(&held);
  return is_renamed;
}
