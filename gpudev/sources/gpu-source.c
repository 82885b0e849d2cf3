/* The one list of the sources, and the choice among them. */

#include "gpu-source-private.h"

#include "util/gpu-sysfs-private.h"

extern const GpuSource gpu_nvml_source, gpu_nvml_wsl_source, gpu_hwmon_source, gpu_drm_source;

/* In the order in which they are read. */
static const GpuSource *const sources[] = { &gpu_nvml_source, &gpu_nvml_wsl_source,
                                            &gpu_hwmon_source, &gpu_drm_source };

struct _GpuSourceSet
{
  gpointer states[G_N_ELEMENTS (sources)]; /* NULL for a source that is not open */
};

static gboolean
serves (const GpuSource *source, const GpuFoundCard *card)
{
  return source->library != NULL ? source->serves (card) : card->folder != NULL;
}

const GpuSource *
gpu_sources_find_vendors (const GpuFoundCard *card)
{
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    if (sources[i]->library != NULL && serves (sources[i], card))
      return sources[i];
  return NULL;
}

const char *
gpu_sources_get_library (const GpuFoundCard *card)
{
  const GpuSource *vendors = gpu_sources_find_vendors (card);

  return vendors != NULL ? vendors->library : NULL;
}

void
gpu_sources_read_facts (GpuFoundCard *card)
{
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    if (sources[i]->read_facts != NULL && serves (sources[i], card))
      sources[i]->read_facts (card);

  /* The bus comes last, since a driver knows a better name. */
  gpu_found_card_read_facts (card);
}

void
gpu_sources_read_log (const GpuFoundCard *card, GpuReading *reading)
{
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    if (sources[i]->read_log != NULL && serves (sources[i], card))
      sources[i]->read_log (card, reading);
}

void
gpu_source_note_read_error (GpuRecord *record, guint row)
{
  if (gpu_sysfs_get_read_error () != 0 && !gpu_record_has (record, row))
    gpu_record_set_missing (record, row, GPU_CELL_REFUSED, gpu_sysfs_get_read_error ());
}

GpuSourceSet *
gpu_source_set_open (const GpuFoundCard *card, GpuReading *reading)
{
  const GpuSource *vendors = gpu_sources_find_vendors (card);
  GpuSourceSet *self = g_new0 (GpuSourceSet, 1);

  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    if ((vendors != NULL ? sources[i] == vendors : serves (sources[i], card))
        && (self->states[i] = sources[i]->open (card, reading)) == NULL)
      {
        gpu_source_set_close (self);
        return NULL;
      }
  return self;
}

void
gpu_source_set_read (GpuSourceSet *self, GpuReading *reading)
{
  for (guint i = 0; i < G_N_ELEMENTS (sources) && reading->problem == NULL; i++)
    if (self->states[i] != NULL)
      sources[i]->read (self->states[i], reading);
}

void
gpu_source_set_read_facts (GpuSourceSet *self, GpuRecord *facts)
{
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    if (self->states[i] != NULL && sources[i]->read_driver_facts != NULL)
      sources[i]->read_driver_facts (self->states[i], facts);
}

void
gpu_source_set_read_parts (GpuSourceSet *self, GpuReading *reading)
{
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    if (self->states[i] != NULL && sources[i]->read_parts != NULL)
      sources[i]->read_parts (self->states[i], reading);
}

gboolean
gpu_source_set_is_divided (GpuSourceSet *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    if (self->states[i] != NULL && sources[i]->is_divided != NULL
        && sources[i]->is_divided (self->states[i]))
      return TRUE;
  return FALSE;
}

void
gpu_source_set_close (GpuSourceSet *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    if (self->states[i] != NULL)
      sources[i]->close (self->states[i]);
  g_free (self);
}
