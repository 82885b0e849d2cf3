#pragma once

#include "loop.h"
#include "probe/pipe/gpu-pipe-private.h"

/* Reads the drivers of the APIs, and answers on @caller. @hints has a string for each back end. */
void scan_run (Loop *loop, GpuPipe *caller, GpuApi apis, gint64 timeout, char **hints);
