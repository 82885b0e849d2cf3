#pragma once

#include <gpudev/cards/gpu-card.h>

G_BEGIN_DECLS

#define GPU_TYPE_CARD_LIST (gpu_card_list_get_type ())

GPU_PUBLIC
G_DECLARE_FINAL_TYPE (GpuCardList, gpu_card_list, GPU, CARD_LIST, GObject)

GPU_PUBLIC GpuCardList *gpu_card_list_get_default (void);
GPU_PUBLIC void gpu_card_list_refresh (GpuCardList *self);
GPU_PUBLIC GPtrArray *gpu_card_list_list_cards (GpuCardList *self);
GPU_PUBLIC GpuCard *gpu_card_list_find (GpuCardList *self, const char *key, GError **error);

GPU_PUBLIC void gpu_card_list_scan (GpuCardList *self);
GPU_PUBLIC void gpu_card_list_scan_async (GpuCardList *self, GCancellable *cancellable,
                                          GAsyncReadyCallback callback, gpointer user_data);
GPU_PUBLIC gboolean gpu_card_list_scan_finish (GpuCardList *self, GAsyncResult *result,
                                               GError **error);

G_END_DECLS
