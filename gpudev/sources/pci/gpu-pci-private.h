#pragma once

#include "gpu-found-card-private.h"

/* Sets the vendor, and the name unless a driver has. */
void gpu_found_card_read_names (GpuFoundCard *card);

/* Looks a vendor and its device up in the text of pci.ids. Either result may be NULL. */
void gpu_pci_search_ids (const char *text, gsize length, guint vendor_id, guint device_id,
                         char **vendor, char **name);

/* The folder of the upstream port of a switch that is on the card itself, or NULL. */
char *gpu_found_card_find_own_switch (const GpuFoundCard *card);

/* Sets the rows of the link to the slot. This wakes a card that is suspended. */
void gpu_found_card_read_link (GpuFoundCard *card);
/* The same for the present speed and width in a monitor's record. */
void gpu_found_card_sample_link (const GpuFoundCard *card, GpuRecord *reading);

/* Sets the rows that say what the card is near to, and what it is a part of. */
void gpu_found_card_read_place (GpuFoundCard *card);
