#pragma once

#include <glib.h>

typedef struct _GpuHotplug GpuHotplug;

/* Calls @func, in the thread-default main context, whenever a card may have come, gone or changed
 * its driver. This goes on for good, but not in a forked child. It costs nothing until that context
 * runs, so a program that has no main loop never subscribes to udev.
 *
 * Without udevd it has to poll, and does so only while @has_listener says that someone would hear.
 */
GpuHotplug *gpu_hotplug_watch (void (*func) (gpointer data),
                               gboolean (*has_listener) (gpointer data), gpointer data);

/* Makes up, in the calling thread, for a poll that was left out, if there is still no listener. */
void gpu_hotplug_catch_up (GpuHotplug *self);
