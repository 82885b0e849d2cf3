#pragma once

/* Starts NVML, and makes the calls that gpudev makes for the work: "get" the free memory, "once"
 * for monitor --once, "facts" for topology, or "tick" for a basic reading. With an interval, it
 * repeats them, and prints a line each time. Returns an exit status. */
int bare_nvml_run (const char *work, long interval_ms);
