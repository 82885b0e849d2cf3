#pragma once

#include "loop.h"
#include "probe/pipe/gpu-link-private.h"

/* Reads the drivers of the APIs, and answers on @caller. @hints has a string for each back end. */
void scan_run (Loop *loop, GpuLink *caller, GpuApi apis, gint64 timeout, char **hints);
