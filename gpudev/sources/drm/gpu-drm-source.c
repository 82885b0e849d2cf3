/* Readings from the kernel's own drivers: their files, their ioctls and their clients' fdinfo. */

#include "gpu-drm-private.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "sources/pci/gpu-nodes-private.h"
#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

constexpr int MAX_MEGAHERTZ = 30000;

typedef struct
{
  GpuDrm drm;
  const GpuDrmDriver *driver;
} Source;

static const GpuDrmDriver *const drivers[] = {
  &gpu_drm_amdgpu, &gpu_drm_radeon,   &gpu_drm_nouveau, &gpu_drm_i915,   &gpu_drm_xe,
  &gpu_drm_ivpu,   &gpu_drm_panfrost, &gpu_drm_panthor, &gpu_drm_adreno, &gpu_drm_msm,
  &gpu_drm_v3d,    &gpu_drm_gk20a,    &gpu_drm_nvgpu,   &gpu_drm_mali,
};

/* Of any other driver, only what its clients' fdinfo shows is known. */
static const GpuDrmDriver other_driver = { "" };

void
gpu_drm_read_number (const GpuDrm *self, const char *file, GpuRecord *record, guint row)
{
  const char *unit = record->table->rows[row].unit;
  gboolean is_clock = g_str_equal (unit, "Hz"), is_size = g_str_equal (unit, "bytes");
  gint64 value;

  /* Each size is needed to check the others. */
  if (record->table == &gpu_monitor_table && !is_size && !gpu_wants_row (&self->wants, row))
    return;

  if (gpu_sysfs_read_bounded (self->card->folder, file, 0,
                              is_size    ? GPU_DRM_MAX_BYTES
                              : is_clock ? MAX_MEGAHERTZ
                                         : 100,
                              &value))
    gpu_record_set_number (record, row, (double) value * (is_clock ? 1e6 : 1));
  else
    gpu_source_note_read_error (record, row);
}

void
gpu_drm_read_text (const GpuDrm *self, const char *file, GpuRecord *record, guint row)
{
  char buffer[GPU_SYSFS_MAX];

  if (gpu_sysfs_read (self->card->folder, file, buffer) != NULL)
    gpu_record_take (record, row, gpu_text_from_bytes (buffer, sizeof buffer));
}

void
gpu_drm_read_counter (const GpuDrm *self, const char *file, gint64 unit, GpuCounterKind kind,
                      GpuReading *reading)
{
  gint64 value;

  if (gpu_sysfs_read_bounded (self->card->folder, file, 0, G_MAXINT64 / unit, &value))
    gpu_reading_add_counter (
        reading, (GpuCounter){ .kind = kind, .channel = g_str_hash (file), .value = value * unit });
}

static int
open_render_node (const GpuFoundCard *card)
{
  const char *path = gpu_record_get_pointer (card->record, GPU_CARD_ROW_RENDER_NODE);
  struct stat status;

  /* In a container that name may be another card's node, which opening would wake. */
  if (path == NULL || stat (path, &status) != 0
      || (S_ISCHR (status.st_mode) && !gpu_nodes_include (card->record, status.st_rdev)))
    return -1;
  return open (path, O_RDONLY | O_CLOEXEC);
}

gboolean
gpu_drm_ioctl (GpuDrm *self, unsigned long request, gpointer argument)
{
  if (self->node_fd < 0)
    self->node_fd = open_render_node (self->card);
  return self->node_fd >= 0 && TEMP_FAILURE_RETRY (ioctl (self->node_fd, request, argument)) == 0;
}

static void
drop (GpuRecord *record, guint row)
{
  gpu_record_set_missing (record, row, GPU_CELL_MISSING, 0);
}

static void
drop_if_absurd (GpuRecord *record, guint used_row, guint total_row)
{
  guint64 total = gpu_record_get_uint (record, total_row);
  guint64 used = gpu_record_get_uint (record, used_row);

  if (total == 0 || total > GPU_DRM_MAX_BYTES)
    drop (record, total_row);
  if (used > (gpu_record_has (record, total_row) ? total : GPU_DRM_MAX_BYTES))
    drop (record, used_row);
}

/* What the firmware sets aside for an integrated GPU is a small part of what it computes in. */
static void
add_system_memory (GpuRecord *record, guint row, guint system_row, gboolean has_carve_out)
{
  if (gpu_record_has (record, system_row) && (gpu_record_has (record, row) || !has_carve_out))
    gpu_record_set_uint (
        record, row, gpu_record_get_uint (record, row) + gpu_record_get_uint (record, system_row));
  else
    drop (record, row);
}

static void
read_memory (Source *self, GpuRecord *record)
{
  if (self->driver->read_memory == NULL
      || !gpu_wants_rows (&self->drm.wants, ROW (MEMORY_USED), ROW (SYSTEM_MEMORY_TOTAL)))
    return;

  self->driver->read_memory (&self->drm, record);
  drop_if_absurd (record, ROW (MEMORY_USED), ROW (MEMORY_TOTAL));
  drop_if_absurd (record, ROW (SYSTEM_MEMORY_USED), ROW (SYSTEM_MEMORY_TOTAL));
  if (self->drm.integrated)
    {
      gboolean has_carve_out =
          gpu_record_has (record, ROW (MEMORY_USED)) || gpu_record_has (record, ROW (MEMORY_TOTAL));

      add_system_memory (record, ROW (MEMORY_USED), ROW (SYSTEM_MEMORY_USED), has_carve_out);
      add_system_memory (record, ROW (MEMORY_TOTAL), ROW (SYSTEM_MEMORY_TOTAL), has_carve_out);
    }

  if (gpu_record_has (record, ROW (MEMORY_USED)) && gpu_record_has (record, ROW (MEMORY_TOTAL)))
    gpu_record_set_uint (record, ROW (MEMORY_FREE),
                         gpu_record_get_uint (record, ROW (MEMORY_TOTAL))
                             - gpu_record_get_uint (record, ROW (MEMORY_USED)));
}

/* The kernel's governor of clocks, which the GPUs of systems-on-chip use. */
static void
read_devfreq (const GpuFoundCard *card, GpuRecord *record)
{
  g_autofree char *folder = gpu_sysfs_find_first (card->folder, "devfreq", "");
  gint64 hertz;

  if (gpu_sysfs_read_bounded (folder, "cur_freq", 0, (gint64) MAX_MEGAHERTZ * 1000000, &hertz))
    gpu_record_set_uint (record, ROW (CLOCK_HZ), hertz);
}

/* amdgpu has this from the memory that a server card carries for its inventory. */
static void
drm_read_facts (GpuFoundCard *card)
{
  char buffer[GPU_SYSFS_MAX];

  if (!gpu_record_has (card->record, GPU_CARD_ROW_NAME) && !gpu_found_card_is_suspended (card)
      && gpu_sysfs_read (card->folder, "product_name", buffer) != NULL)
    gpu_record_take (card->record, GPU_CARD_ROW_NAME, gpu_text_from_bytes (buffer, sizeof buffer));
}

static gpointer
drm_open (const GpuFoundCard *card, GpuReading *reading)
{
  const char *id = gpu_record_get_pointer (card->record, GPU_CARD_ROW_ID);
  Source *self;

  if (gpu_drm_is_withheld (card))
    {
      gpu_reading_fail (
          reading, GPU_MONITOR_STATE_UNSUPPORTED,
          gpu_problem_record_new (
              0, "/dev/dri", GPU_PROBLEM_CODE_NO_DEVICE,
              "This process was not given %s. In a container, pass its nodes in; in a batch job, ask for the GPU.",
              id));
      return NULL;
    }

  self = g_new0 (Source, 1);
  self->driver = &other_driver;
  for (guint i = 0; i < G_N_ELEMENTS (drivers); i++)
    if (g_str_equal (drivers[i]->name, gpu_found_card_get_driver (card)))
      self->driver = drivers[i];

  self->drm.card = card;
  self->drm.integrated = gpu_found_card_find_kind (card) == GPU_CARD_KIND_INTEGRATED;
  self->drm.node_fd = -1;
  self->drm.counted = self->driver->counted;
  if (self->driver->open != NULL)
    self->driver->open (&self->drm);
  return self;
}

static void
read_processes (Source *self, GpuReading *reading)
{
  gpu_drm_read_clients (&self->drm, reading);
  if (self->driver->read_time_off != NULL
      && !gpu_record_get_uint (reading->record, ROW (PROCESSES_COMPLETE)))
    self->driver->read_time_off (&self->drm, reading);
}

/* Looking at every process is dear, so it is the last way to a load. */
static gboolean
needs_clients (const GpuReading *reading)
{
  gboolean lacks_load = FALSE;

  for (guint row = ROW (UTILIZATION); row <= ROW (DECODER_UTILIZATION); row++)
    lacks_load |=
        gpu_reading_wants (reading, row) && !gpu_record_has (reading->record, row)
        && (gpu_monitor_table.rows[row].readings & reading->wants.flags & GPU_READINGS_PROCESSES);
  return lacks_load || gpu_reading_wants_processes (reading);
}

static void
drm_read (gpointer state, GpuReading *reading)
{
  Source *self = state;
  const GpuRecord *card = self->drm.card->record;
  GpuRecord *record = reading->record;

  /* A card without a node shows by one of these that it works. */
  self->drm.wants = reading->wants;
  if (!gpu_nodes_exist (card))
    {
      gpu_wants_add_row (&self->drm.wants, ROW (UTILIZATION));
      gpu_wants_add_row (&self->drm.wants, ROW (CLOCK_HZ));
    }

  if (!gpu_record_has (card, GPU_CARD_ROW_PCI_ADDRESS)
      && gpu_wants_row (&self->drm.wants, ROW (CLOCK_HZ)))
    read_devfreq (self->drm.card, record);
  if (self->driver->read != NULL)
    self->driver->read (&self->drm, reading);
  read_memory (self, record);
  if (gpu_nodes_exist (card) && needs_clients (reading))
    read_processes (self, reading);

  if (gpu_nodes_exist (card) || gpu_record_has (record, ROW (UTILIZATION))
      || gpu_record_has (record, ROW (CLOCK_HZ)))
    gpu_reading_set_state (reading, GPU_MONITOR_STATE_ACTIVE);

  /* A link alone does not make a card one that can be read. */
  if (gpu_wants_rows (&reading->wants, ROW (LINK_SPEED), ROW (LINK_WIDTH))
      && gpu_record_has (card, GPU_CARD_ROW_PCI_ADDRESS)
      && gpu_reading_get_state (reading) == GPU_MONITOR_STATE_ACTIVE)
    gpu_found_card_sample_link (self->drm.card, record);
}

static void
drm_close (gpointer state)
{
  Source *self = state;

  if (self->drm.node_fd >= 0)
    close (self->drm.node_fd);
  g_free (self);
}

/* Only a module that was built apart from the kernel has a version of its own. */
static void
read_version (const GpuDrm *drm, GpuRecord *facts)
{
  struct utsname kernel;

  gpu_drm_read_text (drm, "driver/module/version", facts, GPU_CARD_ROW_DRIVER_VERSION);
  if (!gpu_record_has (facts, GPU_CARD_ROW_DRIVER_VERSION) && uname (&kernel) == 0)
    gpu_record_take (facts, GPU_CARD_ROW_DRIVER_VERSION,
                     gpu_text_from_bytes (kernel.release, sizeof kernel.release));
}

static void
drm_read_driver_facts (gpointer state, GpuRecord *facts)
{
  Source *self = state;

  if (self->driver->read_facts == NULL)
    return;

  read_version (&self->drm, facts);
  self->driver->read_facts (&self->drm, facts);
}

const GpuSource gpu_drm_source = {
  .read_facts = drm_read_facts,
  .open = drm_open,
  .read = drm_read,
  .close = drm_close,
  .read_driver_facts = drm_read_driver_facts,

};
