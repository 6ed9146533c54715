// The tool's own threads. A pthreadpool would hang where one of its threads cannot start, and some
// targets have none.
#pragma once

#include "lutra.h"

// A count of 0 means one for each core. They run only within a Lutra call, which dies if one of
// them cannot start.
pthreadpool_t tool_threads(size_t count);
