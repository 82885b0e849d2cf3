/* Chooses the sources of a card. */

#include "gpu-source-private.h"

typedef struct
{
  const GpuSource *source;
  gpointer state;
} OpenSource;

struct _GpuSourceSet
{
  GArray *open;
};

const char *
gpu_sources_get_library (const GpuFoundCard *card)
{
  for (guint i = 0; gpu_sources[i] != NULL; i++)
    if (gpu_sources[i]->library != NULL && gpu_sources[i]->serves (card))
      return gpu_sources[i]->library;
  return NULL;
}

void
gpu_sources_read_facts (GpuFoundCard *card)
{
  for (guint i = 0; gpu_sources[i] != NULL; i++)
    if (gpu_sources[i]->read_facts != NULL && gpu_sources[i]->serves (card))
      gpu_sources[i]->read_facts (card);
}

gboolean
gpu_sources_forbid_sleep (const GpuFoundCard *card)
{
  for (guint i = 0; gpu_sources[i] != NULL; i++)
    if (gpu_sources[i]->forbids_sleep != NULL && gpu_sources[i]->serves (card)
        && gpu_sources[i]->forbids_sleep (card))
      return TRUE;
  return FALSE;
}

dev_t
gpu_sources_find_node (const GpuFoundCard *card)
{
  for (guint i = 0; gpu_sources[i] != NULL; i++)
    if (gpu_sources[i]->find_node != NULL && gpu_sources[i]->serves (card))
      return gpu_sources[i]->find_node (card);
  return 0;
}

/* Where a driver's library reads a card, it does so alone. */
static gboolean
is_chosen (const GpuSource *source, const GpuFoundCard *card)
{
  return source->serves (card) && g_strcmp0 (source->library, gpu_sources_get_library (card)) == 0;
}

GpuSourceSet *
gpu_source_set_open (const GpuFoundCard *card, GpuReading *reading)
{
  GpuSourceSet *self = g_new (GpuSourceSet, 1);

  self->open = g_array_new (FALSE, FALSE, sizeof (OpenSource));
  for (guint i = 0; gpu_sources[i] != NULL; i++)
    if (is_chosen (gpu_sources[i], card))
      {
        OpenSource open = { gpu_sources[i], gpu_sources[i]->open (card, reading) };

        if (open.state == NULL)
          {
            gpu_source_set_close (self);
            return NULL;
          }
        g_array_append_val (self->open, open);
      }
  return self;
}

void
gpu_source_set_read (GpuSourceSet *self, GpuReading *reading)
{
  for (guint i = 0; i < self->open->len && reading->problem == NULL; i++)
    {
      const OpenSource *open = &g_array_index (self->open, OpenSource, i);

      open->source->read (open->state, reading);
    }
}

void
gpu_source_set_read_facts (GpuSourceSet *self, GpuRecord *facts)
{
  for (guint i = 0; i < self->open->len; i++)
    {
      const OpenSource *open = &g_array_index (self->open, OpenSource, i);

      if (open->source->read_driver_facts != NULL)
        open->source->read_driver_facts (open->state, facts);
    }
}

void
gpu_source_set_close (GpuSourceSet *self)
{
  for (guint i = 0; i < self->open->len; i++)
    {
      const OpenSource *open = &g_array_index (self->open, OpenSource, i);

      open->source->close (open->state);
    }
  g_array_unref (self->open);
  g_free (self);
}
