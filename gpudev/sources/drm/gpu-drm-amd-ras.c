/* amdgpu's account of errors, in the folder "ras" of a card that keeps one; see amdgpu_ras.c. */

#include "gpu-drm-amd-private.h"

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

/* The memory controller's, in the mask of the blocks that are watched. */
constexpr int UMC_BIT = 1;

void
gpu_amd_read_ecc_mode (const GpuFoundCard *card, GpuRecord *facts)
{
  char buffer[GPU_SYSFS_MAX];
  const char *text = gpu_sysfs_read (card->folder, "ras/features", buffer);
  guint64 mask;

  if (gpu_sysfs_find_number (text, "feature mask: 0x", 16, G_MAXINT64, &mask))
    gpu_record_set_uint (facts, GPU_CARD_ROW_ECC_ENABLED, (mask & UMC_BIT) != 0);
}

static void
read_counts (GpuDrm *drm, GpuReading *reading)
{
  char buffer[GPU_SYSFS_MAX];
  /* Where the firmware keeps the account, as on an MI300, it is in amdgpu_aca.c's file. */
  const char *file =
      gpu_sysfs_exists (drm->card->folder, "ras/aca_umc") ? "ras/aca_umc" : "ras/umc_err_count";
  const char *text = gpu_sysfs_read (drm->card->folder, file, buffer);
  guint64 corrected, uncorrected, deferred;

  /* During a reset the file holds a sentence. */
  if (!gpu_sysfs_find_number (text, "ce: ", 10, G_MAXINT64, &corrected)
      || !gpu_sysfs_find_number (text, "ue: ", 10, G_MAXINT64, &uncorrected))
    {
      if (gpu_sysfs_exists (drm->card->folder, file))
        gpu_record_set_missing (reading->record, ROW (ECC_UNCORRECTED_ERRORS), GPU_CELL_MALFORMED,
                                0);
      return;
    }

  /* A deferred error was not corrected either: the data is marked as bad until it is used. */
  if (gpu_sysfs_find_number (text, "de: ", 10, G_MAXINT64, &deferred))
    uncorrected += deferred;

  gpu_record_set_uint (reading->record, ROW (ECC_CORRECTED_ERRORS), corrected);
  gpu_record_set_uint (reading->record, ROW (ECC_UNCORRECTED_ERRORS), uncorrected);
  if ((reading->wants.flags & GPU_READINGS_EVENTS) && drm->knows_uncorrected
      && uncorrected > drm->uncorrected)
    gpu_reading_add_event (reading, GPU_EVENT_KIND_ECC_ERROR,
                           "A memory error could not be corrected.");

  drm->uncorrected = uncorrected;
  drm->knows_uncorrected = TRUE;
}

/* A line is "0x00000001 : 0x00001000 : R", for a page that is reserved, pending or failed. The
 * file can be longer than other attributes, and is empty on a sound card. */
static void
read_bad_pages (const GpuFoundCard *card, GpuRecord *record)
{
  g_autofree char *path = g_build_filename (card->folder, "ras/gpu_vram_bad_pages", NULL);
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;
  gboolean pending = FALSE, failed = FALSE;
  guint64 reserved = 0;

  if (!gpu_sysfs_exists (card->folder, "ras/gpu_vram_bad_pages"))
    return;

  gpu_record_set_missing (record, ROW (REMAP_FAILED), GPU_CELL_MALFORMED, 0);
  if (!g_file_get_contents (path, &text, NULL, NULL))
    return;

  lines = g_strsplit (g_strchomp (text), "\n", -1);
  for (GStrv line = lines; *line != NULL; line++)
    if (g_str_has_suffix (*line, " : R"))
      reserved++;
    else if (g_str_has_suffix (*line, " : P"))
      pending = TRUE;
    else if (g_str_has_suffix (*line, " : F"))
      failed = TRUE;
    else
      return;

  gpu_record_set_uint (record, ROW (REMAPPED_ROWS), reserved);
  gpu_record_set_uint (record, ROW (REMAP_PENDING), pending);
  gpu_record_set_uint (record, ROW (REMAP_FAILED), failed);
}

void
gpu_amd_read_errors (GpuDrm *drm, GpuReading *reading)
{
  gint64 replays;

  if ((reading->wants.flags & GPU_READINGS_EVENTS)
      || gpu_wants_rows (&reading->wants, ROW (ECC_CORRECTED_ERRORS), ROW (ECC_UNCORRECTED_ERRORS)))
    read_counts (drm, reading);
  if (gpu_wants_rows (&reading->wants, ROW (REMAPPED_ROWS), ROW (REMAP_FAILED)))
    read_bad_pages (drm->card, reading->record);
  if (gpu_reading_wants (reading, ROW (LINK_REPLAYS))
      && gpu_sysfs_read_bounded (drm->card->folder, "pcie_replay_count", 0, G_MAXINT64, &replays))
    gpu_record_set_uint (reading->record, ROW (LINK_REPLAYS), replays);
}
