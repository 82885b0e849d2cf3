#include "gpu-registry-private.h"

#include "backends/gpu-backend-private.h"

GpuContents *
gpu_contents_new (void)
{
  GpuContents *self = g_atomic_rc_box_new0 (GpuContents);

  self->devices = g_ptr_array_new_with_free_func (g_object_unref);
  self->numbers = g_array_new (FALSE, FALSE, sizeof (guint));
  self->platforms = g_ptr_array_new_with_free_func (g_object_unref);
  self->problems = g_ptr_array_new_with_free_func (g_object_unref);
  self->cards = g_ptr_array_new_with_free_func (g_object_unref);
  return self;
}

static void
clear_contents (gpointer data)
{
  GpuContents *self = data;

  g_ptr_array_unref (self->devices);
  g_array_unref (self->numbers);
  g_ptr_array_unref (self->platforms);
  g_ptr_array_unref (self->problems);
  g_ptr_array_unref (self->cards);
  g_free (self->time);
  g_free (self->host_name);
  g_free (self->gpudev_version);
}

void
gpu_contents_unref (GpuContents *self)
{
  g_atomic_rc_box_release_full (self, clear_contents);
}

static void
number_backend (GpuContents *self, const GpuBackend *backend)
{
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);
  guint next = 0;

  for (guint i = 0; i < self->devices->len; i++)
    {
      GpuDevice *device = self->devices->pdata[i];
      int listed = g_atomic_int_get (&device->listed_number);

      if (gpu_record_of (device)->table != backend->device_table)
        continue;

      /* A GPU that fails leaves a gap in its driver's numbers. Devices that were read at different
       * times may claim the same number, and a key must still name one device. */
      if (listed >= 0)
        next = listed;
      while (!g_hash_table_add (taken, GUINT_TO_POINTER (next)))
        next++;
      g_array_index (self->numbers, guint, i) = next++;
    }
}

void
gpu_contents_number_devices (GpuContents *self)
{
  g_array_set_size (self->numbers, self->devices->len);
  for (guint i = 0; gpu_backends[i] != NULL; i++)
    number_backend (self, gpu_backends[i]);
}

gpointer
gpu_contents_get_platform (GpuDevice *device)
{
  const GpuRecord *record = gpu_record_of (device);
  const GpuBackend *backend = gpu_backend_find_for_table (record->table);

  if (backend->platform_table == NULL)
    return NULL;
  return gpu_record_get_pointer (record, backend->platform_row);
}
