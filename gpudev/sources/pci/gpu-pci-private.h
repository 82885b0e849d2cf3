#pragma once

#include "gpu-card-sysfs-private.h"

/* Sets the name and the vendor. */
void gpu_card_read_names (GpuRecord *record, const char *folder);

/* Looks a vendor and its device up in the text of pci.ids. Either result may be NULL. */
void gpu_card_search_ids (const char *text, gsize length, guint vendor_id, guint device_id,
                          char **vendor, char **name);
