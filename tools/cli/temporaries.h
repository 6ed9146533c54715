// Temporary files, which any signal that ends the tool and can be caught removes.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { max_temporaries = 2 };

// Makes one in the folder of `path`, and gives its descriptor. -1 and errno on failure.
int temporary_create(size_t index, const char* path, mode_t mode);
bool temporary_rename(size_t index, const char* path);
void temporary_remove(size_t index);
void temporaries_remove_all(void);

// Signals wait from the one call to the other.
sigset_t hold_signals(void);
void release_signals(const sigset_t* held);
