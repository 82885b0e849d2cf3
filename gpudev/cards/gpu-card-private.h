#pragma once

#include "attributes/gpu-attributes-private.h"
#include "sources/gpu-reading-private.h"
#include "sources/pci/gpu-found-card-private.h"

/* Returns the process's one object for the card, which lives for good. If there is none yet, it is
 * made from a copy of the record, which should have the card's facts. */
GpuCard *gpu_card_intern (const GpuFoundCard *found);

/* Adds the facts. A card that was found before keeps its names, and what can't be told now. */
void gpu_card_read_facts (GpuFoundCard *found);

/* Whether it is the same model, with the same driver and nodes. */
gboolean gpu_card_matches (GpuCard *self, const GpuFoundCard *found);

/* Sets @card to the one that has the address now, or to NULL. Returns FALSE if this could not look.
 */
gboolean gpu_card_find_pci (const char *address, GpuCard **card);

/* The same for the card that has the DRM render node with this minor number. */
gboolean gpu_card_find_node (guint64 minor, GpuCard **card);

/* The same for a Jetson's own GPU, whose drivers tell neither. */
gboolean gpu_card_find_jetson (GpuCard **card);

/* What to ask the probe for; NULL for a card that is inert or replayed. */
GpuRecord *gpu_card_make_target (GpuCard *self);

/* Brings in what a monitor has learnt of the card itself, and notifies. */
void gpu_card_follow_reading (GpuCard *self, const GpuReading *reading);

/* Whether it slept when its facts were wanted, so that the next monitor should ask for them. */
gboolean gpu_card_awaits_facts (GpuCard *self);

/* A card keeps the reading of the last capture, for snapshots. The first takes it, and the second
 * gives NULL if there is none. */
void gpu_card_keep_reading (GpuCard *self, GpuReading *reading);
GpuReading *gpu_card_dup_reading (GpuCard *self);

/* A card of a snapshot, whose monitors show that one reading. Takes both; the reading may be NULL.
 */
GpuCard *gpu_card_new_replayed (GpuRecord *record, GpuReading *reading);

/* Takes a reference to the instances of a snapshot's card. */
void gpu_card_set_replayed_instances (GpuCard *self, GPtrArray *instances);

/* The card that a MIG instance is a part of. Any other card is its own. */
GpuCard *gpu_card_get_whole (GpuCard *self);

/* The process's one object for an instance of this card, which lives for good. The name may be
 * NULL. */
GpuCard *gpu_card_intern_instance (GpuCard *self, const char *uuid, const char *name);

/* Lends the one of its instances that has the UUID, which may be NULL; or returns NULL. */
GpuCard *gpu_card_find_instance (GpuCard *self, const char *uuid);

/* Appends the instances of the cards, with references. Returns the array. */
GPtrArray *gpu_card_add_instances (GPtrArray *cards);
/* Tells a snapshot's cards of each other. */
void gpu_card_make_siblings (const GPtrArray *replayed);

/* The other cards of its snapshot, or those that this process has seen, by their ids. */
GPtrArray *gpu_card_dup_siblings (GpuCard *self);
