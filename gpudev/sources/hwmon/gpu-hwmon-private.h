#pragma once

#include "sources/gpu-source-private.h"

/* The folder of the sensors of the whole card, or NULL. */
char *gpu_hwmon_find_folder (const GpuFoundCard *card);

/* Returns a channel's name, such as "temp2", or NULL. @names are those of the folder's files. A
 * label that is a number stands for that channel, and NULL for a first channel that has none. */
char *gpu_hwmon_find_channel (const char *folder, GPtrArray *names, const char *type,
                              const char *label);

void gpu_hwmon_read_limits (const GpuFoundCard *card, GpuRecord *facts);

/* The temperature at which the hotspot slows the card down, or NaN. */
double gpu_hwmon_read_hotspot_limit (const GpuFoundCard *card);
