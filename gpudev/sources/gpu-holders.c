#include "gpu-holders-private.h"

#include "gpu-source-private.h"
#include "sources/pci/gpu-nodes-private.h"
#include "util/gpu-proc-private.h"

struct _GpuHolders
{
  GpuProcWalk *first, *last;
  dev_t own_node; /* of a driver that is not used through DRM, or 0 */
};

GpuHolders *
gpu_holders_new (const GpuFoundCard *card)
{
  const GpuSource *vendors = gpu_sources_find_vendors (card);
  GpuHolders *self = g_new (GpuHolders, 1);

  self->first = gpu_proc_walk_get (0);
  self->last = g_atomic_rc_box_acquire (self->first);
  self->own_node = vendors != NULL ? vendors->find_node (card) : 0;
  return self;
}

void
gpu_holders_free (GpuHolders *self)
{
  gpu_proc_walk_unref (self->first);
  gpu_proc_walk_unref (self->last);
  g_free (self);
}

static gboolean
is_of_card (const GpuHolders *self, const GpuFoundCard *card, const GpuDescriptor *descriptor)
{
  return (self->own_node != 0 && descriptor->device == self->own_node)
         || gpu_nodes_include (card->record, descriptor->device);
}

static gboolean
was_open (const GpuHolders *self, const GpuDescriptor *descriptor)
{
  for (guint i = 0; i < self->first->descriptors->len; i++)
    {
      const GpuDescriptor *old = &g_array_index (self->first->descriptors, GpuDescriptor, i);

      if (old->pid == descriptor->pid && old->fd == descriptor->fd
          && old->device == descriptor->device)
        return TRUE;
    }
  return FALSE;
}

gboolean
gpu_holders_have_grown (GpuHolders *self, const GpuFoundCard *card)
{
  GpuProcWalk *walk = gpu_proc_walk_get (self->last->serial);

  gpu_proc_walk_unref (self->last);
  self->last = walk;
  for (guint i = 0; i < walk->descriptors->len; i++)
    {
      const GpuDescriptor *descriptor = &g_array_index (walk->descriptors, GpuDescriptor, i);

      if (is_of_card (self, card, descriptor) && !was_open (self, descriptor))
        return TRUE;
    }
  return FALSE;
}

void
gpu_holders_list (const GpuHolders *self, const GpuFoundCard *card, GpuReading *reading)
{
  g_autoptr (GHashTable) listed = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < self->last->descriptors->len; i++)
    {
      const GpuDescriptor *descriptor = &g_array_index (self->last->descriptors, GpuDescriptor, i);

      if (is_of_card (self, card, descriptor)
          && g_hash_table_add (listed, GUINT_TO_POINTER (descriptor->pid)))
        gpu_reading_add_process (reading, descriptor->pid, TRUE);
    }
}
