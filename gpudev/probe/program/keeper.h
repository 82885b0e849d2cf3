#pragma once

#include "loop.h"
#include "probe/pipe/gpu-pipe-private.h"

/* Takes so many listening sockets from the caller, and keeps them until it ends or sends a frame.
 */
void keeper_run (Loop *loop, GpuPipe *caller, guint count);
