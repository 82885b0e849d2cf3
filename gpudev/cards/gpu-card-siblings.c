/* The other cards of a card's machine. */

#include "gpu-card-private.h"

#include "util/gpu-intern-private.h"
#include "util/gpu-listing-private.h"

#define SIBLINGS "gpu-siblings"

/* A card may outlive its snapshot, and cards that held each other would never be freed. So they
 * share copies. */
void
gpu_card_make_siblings (const GPtrArray *replayed)
{
  g_autoptr (GPtrArray) copies = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < replayed->len; i++)
    {
      g_ptr_array_add (
          copies, gpu_record_object_new (gpu_record_copy (gpu_record_of (replayed->pdata[i]))));
      g_object_set_data_full (replayed->pdata[i], SIBLINGS, g_ptr_array_ref (copies),
                              (GDestroyNotify) g_ptr_array_unref);
    }
}

static int
compare_ids (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 (gpu_card_get_id (*(GpuCard *const *) a),
                    gpu_card_get_id (*(GpuCard *const *) b));
}

GPtrArray *
gpu_card_dup_siblings (GpuCard *self)
{
  const GPtrArray *copies = g_object_get_data (G_OBJECT (self), SIBLINGS);
  GPtrArray *cards =
      copies != NULL ? gpu_listing_copy_objects (copies) : gpu_intern_list (GPU_TYPE_CARD);

  for (guint i = cards->len; i-- > 0;)
    if (compare_ids (&cards->pdata[i], &self) == 0)
      g_ptr_array_remove_index_fast (cards, i);
  g_ptr_array_sort (cards, compare_ids);
  return cards;
}
