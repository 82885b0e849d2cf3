#pragma once

#include <glib.h>

/* Calls @func, in the thread-default main context, whenever a card may have come, gone or changed
 * its driver. This goes on for good, but not in a forked child. It costs nothing until that context
 * runs, so a program that has no main loop never subscribes to udev. */
void gpu_hotplug_watch (void (*func) (gpointer data), gpointer data);
