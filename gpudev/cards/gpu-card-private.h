#pragma once

#include "attributes/gpu-attributes-private.h"
#include "sources/gpu-reading-private.h"
#include "sources/pci/gpu-found-card-private.h"

/* Returns the process's one object for the card, which lives for good. If there is none yet, it is
 * made from a copy of the record, which should have the card's facts. */
GpuCard *gpu_card_intern (const GpuFoundCard *found);

/* Adds the facts. A card that was found before keeps its names, and a kind that can't be told now.
 */
void gpu_card_read_facts (GpuFoundCard *found);

/* Whether it is the same model, with the same driver and nodes. */
gboolean gpu_card_matches (GpuCard *self, const GpuFoundCard *found);

/* Sets @card to the one that has the address now, or to NULL. Returns FALSE if this could not look.
 */
gboolean gpu_card_find_pci (const char *address, GpuCard **card);

/* The same for the card that has the DRM render node with this minor number. */
gboolean gpu_card_find_node (guint64 minor, GpuCard **card);

/* What to ask the probe for; NULL for a card that is inert or replayed. */
GpuRecord *gpu_card_make_target (GpuCard *self);

void gpu_card_set_power_state (GpuCard *self, GpuPowerState state);

/* Brings in the driver's rows of the record, and notifies those that changed. */
void gpu_card_set_driver_facts (GpuCard *self, const GpuRecord *facts);

/* A card keeps, for snapshots, the last reading that any of its monitors took with basic readings
 * and health; without its processes, events and counters. The second gives NULL if there is none.
 */
void gpu_card_note_reading (GpuCard *self, const GpuReading *reading, GpuReadings readings);
GpuReading *gpu_card_dup_reading (GpuCard *self);

/* A card of a snapshot, whose monitors show that one reading. Takes both; the reading may be NULL.
 */
GpuCard *gpu_card_new_replayed (GpuRecord *record, GpuReading *reading);
