#pragma once

#include "record/gpu-record-private.h"

/* A card as sysfs shows it now. Finding one reads nothing that wakes it. */
typedef struct
{
  GpuRecord *record; /* its id, PCI numbers, driver, nodes and power state */
  char *folder;
} GpuFoundCard;

/* Returns NULL if the folder is not a card's. */
GpuFoundCard *gpu_found_card_new (const char *folder);
void gpu_found_card_free (GpuFoundCard *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuFoundCard, gpu_found_card_free)

/* In no particular order. */
GPtrArray *gpu_found_card_list_all (void);

/* Tells a card from another model that is plugged into the same slot. */
char *gpu_found_card_identify (const GpuRecord *record);

/* Never NULL: without a driver, it is empty. */
const char *gpu_found_card_get_driver (const GpuFoundCard *self);
gboolean gpu_found_card_is_suspended (const GpuFoundCard *self);

/* GPU_CARD_KIND_UNKNOWN where it can't be told. */
GpuCardKind gpu_found_card_find_kind (const GpuFoundCard *self);

/* These return FALSE where sysfs does not say. */
gboolean gpu_found_card_read_display (const GpuFoundCard *self, gboolean *in_use);
gboolean gpu_pci_read_power_state (const char *folder, GpuPowerState *state);

/* Sets `is-default` on each of a machine's cards, which have their facts. */
void gpu_found_card_mark_default (const GPtrArray *cards);

/* Adds what the bus tells of any card, through the functions below. */
void gpu_found_card_read_facts (GpuFoundCard *card);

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
