#pragma once

#include "loop.h"
#include "probe/pipe/gpu-pipe-private.h"

/* Serves a process's monitors until it has none. Each hands over a pipe of its own. */
void server_run (Loop *loop, GpuPipe *caller);
