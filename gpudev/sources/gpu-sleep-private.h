#pragma once

#include "gpu-reading-private.h"
#include "sources/pci/gpu-found-card-private.h"

/* Any query restarts a card's autosuspend timer, so steady polling keeps an idle card awake. A card
 * that could sleep, and has been idle for a while, therefore gets a rest: a time, longer than that
 * timer, in which nothing of it is touched. A process that opens the card ends the rest. If the
 * card is still awake at the end, something else holds it, and the next rest comes later.
 *
 * The policy has no clock of its own. It is told the time, in microseconds. */
typedef struct _GpuSleepPolicy GpuSleepPolicy;

GpuSleepPolicy *gpu_sleep_policy_new (void);
void gpu_sleep_policy_free (GpuSleepPolicy *self);

/* Ask this before each reading of a card that is awake. */
gboolean gpu_sleep_policy_is_resting (GpuSleepPolicy *self, const GpuFoundCard *card, gint64 now);

/* Whether the card could fall asleep. If so, call the next function with a reading that has its
 * loads and processes. */
gboolean gpu_sleep_policy_may_rest (GpuSleepPolicy *self, const GpuFoundCard *card, gint64 now);

/* Returns TRUE if the card's driver should be let go now. */
gboolean gpu_sleep_policy_note_reading (GpuSleepPolicy *self, const GpuFoundCard *card,
                                        const GpuReading *reading, gint64 now);

/* Adds what keeps an active card awake: the blocker, and in a rest the processes that hold it. */
void gpu_sleep_policy_explain (GpuSleepPolicy *self, const GpuFoundCard *card, GpuReading *reading);

/* The card has fallen asleep, or has gone. */
void gpu_sleep_policy_reset (GpuSleepPolicy *self);
