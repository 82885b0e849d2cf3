#pragma once

#include "gpu-attributes-private.h"

/* A card that sysfs shows now. */
typedef struct
{
  GpuRecord *record; /* all but the name and the vendor, which cost a search */
  char *folder;
} GpuFoundCard;

/* Returns GpuFoundCards: those on PCI by address, then the rest. Wakes none of them. */
GPtrArray *gpu_card_find_all (void);

/* Sets the name and the vendor. */
void gpu_card_read_names (GpuRecord *record, const char *folder);

/* Looks a vendor and its device up in the text of pci.ids. Either result may be NULL. */
void gpu_card_search_ids (const char *text, gsize length, guint vendor_id, guint device_id,
                          char **vendor, char **name);

/* Returns FALSE where sysfs does not say. */
gboolean gpu_card_read_power_state (const char *folder, GpuPowerState *state);

/* Takes the found card's record. */
GpuCard *gpu_card_new (GpuFoundCard *found);

/* The device's folder in sysfs; NULL for an inert card. */
const char *gpu_card_get_folder (GpuCard *self);

void gpu_card_set_power_state (GpuCard *self, GpuPowerState state);

/* A card of the default list, which lives for good; or NULL. Starts no watch. */
GpuCard *gpu_card_list_find_pci (const char *address);
