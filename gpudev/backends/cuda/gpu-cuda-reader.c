#include "gpu-cuda-reader-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_CUDA_DEVICE_ROW_##name

constexpr int MAX_NAME = 65536;

static char *
read_name (const GpuCudaApi *api, int handle, int *code)
{
  /* The driver cuts a name to the room that it is given, and does not say so. */
  for (int room = 256;; room *= 16)
    {
      g_autofree char *buffer = g_malloc0 (room);

      *code = api->DeviceGetName (buffer, room, handle);
      if (*code != 0)
        return NULL;
      if (buffer[room - 2] == '\0' || room >= MAX_NAME)
        return gpu_text_from_bytes (buffer, room);
    }
}

static char *
read_uuid (int (*get_uuid) (guint8 *uuid, int device), int handle)
{
  guint8 bytes[16] = {};

  return get_uuid != NULL && get_uuid (bytes, handle) == 0 ? gpu_text_from_uuid (bytes) : NULL;
}

static char *
read_pci_address (const GpuCudaApi *api, int handle)
{
  g_autofree char *address = NULL;
  char text[64] = "";
  int integrated = 0;

  if (api->DeviceGetPCIBusId == NULL || api->DeviceGetPCIBusId (text, sizeof text - 1, handle) != 0)
    return NULL;

  /* A Jetson's GPU is not on PCI, and answers with zeros. */
  address = gpu_text_normalize_pci_address (text);
  if (g_strcmp0 (address, "0000:00:00.0") == 0)
    api->DeviceGetAttribute (
        &integrated, (int) gpu_cuda_device_table.rows[GPU_DEVICE_ROW_INTEGRATED].number, handle);
  return integrated ? NULL : g_steal_pointer (&address);
}

static char *
identify (const GpuCudaApi *api, int handle, int ordinal, int *code)
{
  g_autofree char *name = read_name (api, handle, code);
  g_autofree char *key = NULL;

  if (name == NULL)
    return NULL;

  key = read_uuid (api->DeviceGetUuid, handle) ?: read_pci_address (api, handle);
  return key != NULL ? g_strconcat ("cuda:", key, NULL)
                     : g_strdup_printf ("cuda:%d:%s", ordinal, name);
}

GpuCudaReader *
gpu_cuda_reader_new (const char *runtime, GpuRecord **problem)
{
  const GpuCudaApi *api = gpu_cuda_api_get (problem);
  GpuCudaReader *self;
  int count = -1, code;

  if (api == NULL)
    return NULL;

  code = api->DeviceGetCount (&count);
  if (code != 0 || count == 0)
    {
      *problem = gpu_cuda_api_explain (api, "cuDeviceGetCount", code != 0 ? code : 100);
      return NULL;
    }
  if (count < 0 || count > GPU_MAX_DEVICES)
    {
      *problem = gpu_problem_record_new (GPU_API_CUDA, api->path, GPU_PROBLEM_CODE_FAILED,
                                         "%s claims %d devices. Reinstall NVIDIA's driver.",
                                         api->path, count);
      return NULL;
    }

  self = g_new0 (GpuCudaReader, 1);
  self->api = api;
  self->handles = g_array_new (FALSE, FALSE, sizeof (int));
  self->codes = g_array_new (FALSE, FALSE, sizeof (int));
  self->ids = g_ptr_array_new_with_free_func (g_free);
  self->runtime_version = gpu_cuda_runtime_read_version (runtime);

  for (int ordinal = 0; ordinal < count; ordinal++)
    {
      int handle = -1;

      code = api->DeviceGet (&handle, ordinal);
      g_ptr_array_add (self->ids, code == 0 ? identify (api, handle, ordinal, &code) : NULL);
      g_array_append_val (self->handles, handle);
      g_array_append_val (self->codes, code);
    }
  gpu_backend_make_ids_unique (self->ids);
  return self;
}

void
gpu_cuda_reader_free (GpuCudaReader *self)
{
  g_array_unref (self->handles);
  g_array_unref (self->codes);
  g_ptr_array_unref (self->ids);
  g_free (self);
}

static void
read_attributes (const GpuCudaApi *api, int handle, GpuRecord *record)
{
  for (guint i = 0; i < record->table->n_rows; i++)
    {
      const GpuRow *row = &record->table->rows[i];
      int value = 0, code;

      if (row->number == 0)
        continue;

      code = api->DeviceGetAttribute (&value, (int) row->number, handle);
      if (code != 0)
        gpu_record_set_missing (record, i, GPU_CELL_REFUSED, code);
      else if (row->kind == GPU_KIND_INT)
        gpu_record_set_int (record, i, value);
      else if (row->kind == GPU_KIND_UINT64 && value < 0)
        gpu_record_set_missing (record, i, GPU_CELL_MALFORMED, 0);
      else
        gpu_record_set_uint (record, i, (guint) value);
    }
}

static void
set_version (GpuRecord *record, guint text_row, guint number_row, int version)
{
  if (version <= 0)
    return;

  gpu_record_set_int (record, number_row, version);
  gpu_record_take (record, text_row,
                   g_strdup_printf ("%d.%d", version / 1000, version % 1000 / 10));
}

/* CUDA has no call for it. The library's real file is libcuda.so.580.178.04, except under WSL
 * and on Jetson, where it is libcuda.so.1.1. */
static char *
read_driver_version (const GpuCudaApi *api)
{
  const char *suffix = g_strrstr (api->path, "/libcuda.so.");
  char buffer[GPU_SYSFS_MAX];
  const char *version = suffix != NULL ? suffix + strlen ("/libcuda.so.") : NULL;

  if (!gpu_text_version_at_least (version, 2, 0))
    version = gpu_sysfs_read ("/sys/module/nvidia", "version", buffer);
  return version != NULL ? g_utf8_make_valid (version, -1) : NULL;
}

static GStrv
read_peers (GpuCudaReader *self, guint ordinal)
{
  g_autoptr (GStrvBuilder) peers = g_strv_builder_new ();
  const int *handles = (const int *) self->handles->data;

  for (guint i = 0; i < self->ids->len; i++)
    {
      int can = 0;

      if (i == ordinal || self->ids->pdata[i] == NULL)
        continue;
      if (self->api->DeviceCanAccessPeer == NULL
          || self->api->DeviceCanAccessPeer (&can, handles[ordinal], handles[i]) != 0)
        return NULL;
      if (can)
        g_strv_builder_add (peers, self->ids->pdata[i]);
    }
  return g_strv_builder_end (peers);
}

static void
read_identity (const GpuCudaApi *api, int handle, GpuRecord *record)
{
  g_autofree char *board = read_uuid (api->DeviceGetBoardUuid, handle);
  char *uuid = read_uuid (api->DeviceGetUuid, handle);
  int code;

  gpu_record_take (record, GPU_DEVICE_ROW_NAME, read_name (api, handle, &code));
  gpu_record_take (record, GPU_DEVICE_ROW_UUID, uuid);
  gpu_record_take (record, GPU_DEVICE_ROW_PCI_ADDRESS, read_pci_address (api, handle));
  gpu_record_take (record, GPU_DEVICE_ROW_DRIVER_VERSION, read_driver_version (api));
  if (uuid != NULL)
    gpu_record_take (
        record, ROW (VISIBLE_ID),
        g_strconcat (board != NULL && !g_str_equal (board, uuid) ? "MIG-" : "GPU-", uuid, NULL));
}

GpuRecord *
gpu_cuda_reader_read (GpuCudaReader *self, guint ordinal)
{
  const GpuCudaApi *api = self->api;
  int handle = g_array_index (self->handles, int, ordinal);
  GpuRecord *record;
  size_t bytes = 0;
  int version = 0, code;

  if (self->ids->pdata[ordinal] == NULL)
    {
      g_autofree char *call = g_strdup_printf ("device %u", ordinal);

      return gpu_cuda_api_explain (api, call, g_array_index (self->codes, int, ordinal));
    }

  record = gpu_record_new (&gpu_cuda_device_table);
  gpu_record_take (record, GPU_DEVICE_ROW_ID, g_strdup (self->ids->pdata[ordinal]));
  gpu_record_set_int (record, ROW (ORDINAL), ordinal);
  gpu_record_set_int (record, ROW (DEVICE_COUNT), self->ids->len);
  gpu_record_take (record, ROW (PEERS), read_peers (self, ordinal));
  read_identity (api, handle, record);
  read_attributes (api, handle, record);

  if (api->DriverGetVersion (&version) == 0)
    set_version (record, GPU_DEVICE_ROW_API_VERSION, ROW (API_VERSION_NUMBER), version);
  set_version (record, ROW (RUNTIME_VERSION), ROW (RUNTIME_VERSION_NUMBER), self->runtime_version);

  if (api->DeviceTotalMem != NULL && (code = api->DeviceTotalMem (&bytes, handle)) != 0)
    gpu_record_set_missing (record, GPU_DEVICE_ROW_TOTAL_MEMORY, GPU_CELL_REFUSED, code);
  else if (api->DeviceTotalMem != NULL)
    gpu_record_set_uint (record, GPU_DEVICE_ROW_TOTAL_MEMORY, bytes);

  gpu_cuda_derive (record);
  return record;
}
