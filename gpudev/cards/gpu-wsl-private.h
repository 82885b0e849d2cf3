#pragma once

#include "sources/pci/gpu-found-card-private.h"

/* Under WSL, sysfs has a nameless device of Microsoft's for each of the host's GPUs, and only a
 * vendor's library knows the real ones. Their found cards have no folder. */

/* Puts the GPUs in the place of as many of those devices. With @ask, and only under WSL, this waits
 * for the probe until that has answered once. */
void gpu_wsl_replace_cards (GPtrArray *found, gboolean ask);

/* NULL unless the probe has told of a GPU with this address. */
GpuFoundCard *gpu_wsl_find_card (const char *address);
