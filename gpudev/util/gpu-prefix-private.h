#pragma once

#include <glib.h>

/* The installed parts find each other by relative paths, so a prefix can be moved. This takes a
 * path from the library's folder, and makes it absolute. */
char *gpu_prefix_locate (const char *path);
