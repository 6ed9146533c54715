// Temporary files, which any signal that ends the tool and can be caught removes.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { max_temporaries = 2 };

// Creates one in the folder of `path`. Returns its descriptor, or -1 with errno set.
int temporary_create(size_t index, const char* path, mode_t mode);
bool temporary_rename(size_t index, const char* path);
void temporary_remove(size_t index);
void temporaries_remove_all(void);

// Signals are blocked between these two calls.
sigset_t hold_signals(void);
void release_signals(const sigset_t* held);
