#pragma once

#include <gpudev/gpudev.h>

#include "util/gpu-nearest-private.h"

/* What people name a device or a card by. A part that the text lacks matches nothing. */
typedef struct
{
  const char *text; /* which may be an id */
  GpuApi apis;      /* the one that its prefix names; none if it can only mean a card; else all */
  guint64 number;
  const char *uuid;
  char *address;
  char *node; /* with links followed */
} GpuKey;

/* The text must outlive the key. */
GpuKey gpu_key_parse (const char *text);
void gpu_key_clear (GpuKey *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GpuKey, gpu_key_clear)

/* The devices that the key names, in the registry's order. */
GPtrArray *gpu_registry_list_named (GpuRegistry *self, const GpuKey *key);

void gpu_registry_offer_keys (GpuRegistry *self, GpuNearest *nearest);
void gpu_card_list_offer_keys (GpuCardList *self, GpuNearest *nearest);
