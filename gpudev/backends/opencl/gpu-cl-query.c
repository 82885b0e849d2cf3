/* Turns one answer of clGetDeviceInfo() or clGetPlatformInfo() into one cell of a record. */

#include "gpu-cl-reader-private.h"

#include <string.h>

#include "util/gpu-text-private.h"

/* A larger size is taken for a driver's slip. */
constexpr int MAX_ANSWER = 1 << 20;

constexpr int FIXED_ROOM = 64;

constexpr int TOPOLOGY_TYPE_PCIE_AMD = 1;

typedef struct
{
  cl_ulong properties;
  cl_ulong capabilities;
  cl_uint count;
  char name[64];
} QueueFamily;

typedef struct
{
  cl_uint type;
  guint8 unused[17];
  guint8 bus, device, function; /* signed in AMD's header, which breaks buses from 0x80 on */
} TopologyAmd;

typedef struct
{
  guint8 *bytes;
  gsize size;
} Answer;

/* What each type's answer is made of. An array has any number of elements; the rest have one. */
static const struct
{
  gsize element;
  gboolean array;
} shapes[] = {
  [GPU_ANSWER_BOOL] = { sizeof (cl_bool) },
  [GPU_ANSWER_INT] = { sizeof (cl_int) },
  [GPU_ANSWER_UINT] = { sizeof (cl_uint) },
  [GPU_ANSWER_HEX] = { sizeof (cl_uint) },
  [GPU_ANSWER_VERSION] = { sizeof (cl_version) },
  [GPU_ANSWER_ENUM] = { sizeof (cl_uint) },
  [GPU_ANSWER_UINT64] = { sizeof (cl_ulong) },
  [GPU_ANSWER_FLAGS] = { sizeof (cl_bitfield) },
  [GPU_ANSWER_SIZE] = { sizeof (size_t) },
  [GPU_ANSWER_UUID] = { 16 },
  [GPU_ANSWER_LUID] = { 8 },
  [GPU_ANSWER_PCI_BUS_INFO] = { 4 * sizeof (cl_uint) },
  [GPU_ANSWER_TOPOLOGY_AMD] = { sizeof (TopologyAmd) },
  [GPU_ANSWER_BOOL_FIELDS] = { 6 * sizeof (cl_bool) },
  [GPU_ANSWER_STRING] = { 1, TRUE },
  [GPU_ANSWER_WORDS] = { 1, TRUE },
  [GPU_ANSWER_LIST] = { 1, TRUE },
  [GPU_ANSWER_ENUMS] = { sizeof (cl_uint), TRUE },
  [GPU_ANSWER_INTPTR_ENUMS] = { sizeof (cl_device_partition_property), TRUE },
  [GPU_ANSWER_PARTITION_TYPE] = { sizeof (cl_device_partition_property), TRUE },
  [GPU_ANSWER_SIZES] = { sizeof (size_t), TRUE },
  [GPU_ANSWER_UINTS] = { sizeof (cl_uint), TRUE },
  [GPU_ANSWER_DEVICES] = { sizeof (cl_device_id), TRUE },
  [GPU_ANSWER_STRING_POINTERS] = { sizeof (char *), TRUE },
  [GPU_ANSWER_NAME_VERSIONS] = { sizeof (cl_name_version), TRUE },
  [GPU_ANSWER_QUEUE_FAMILIES] = { sizeof (QueueFamily), TRUE },
  [GPU_ANSWER_OBJECT] = { sizeof (gpointer) },
};

static cl_int
get_info (gboolean platform, gpointer handle, cl_uint name, gsize room, gpointer out, gsize *size)
{
  return platform ? GPU_CL_DISPATCH (handle)->clGetPlatformInfo (handle, name, room, out, size)
                  : GPU_CL_DISPATCH (handle)->clGetDeviceInfo (handle, name, room, out, size);
}

static GpuCellState
ask (const GpuTable *table, gpointer handle, const GpuRow *row, Answer *answer, cl_int *code)
{
  gboolean platform = table == &gpu_cl_platform_table;
  gboolean array = shapes[row->answer].array;
  gsize element = shapes[row->answer].element;
  gsize size = G_MAXSIZE, written = G_MAXSIZE;

  /* Some answers take the driver a millisecond, so one of a fixed size is asked for just once. */
  answer->bytes = g_malloc0 (FIXED_ROOM);
  *code = array ? get_info (platform, handle, row->number, 0, NULL, &size)
                : get_info (platform, handle, row->number, FIXED_ROOM, answer->bytes, &size);
  if (*code != CL_SUCCESS)
    return GPU_CELL_REFUSED;
  if (size > MAX_ANSWER)
    return GPU_CELL_MALFORMED;

  /* The spare bytes take the terminator of a driver that forgot to count it. */
  if (array && size > 0)
    {
      g_free (answer->bytes);
      answer->bytes = g_malloc0 (size + sizeof (guint64));
      *code = get_info (platform, handle, row->number, size, answer->bytes, &written);
    }
  if (*code != CL_SUCCESS)
    return GPU_CELL_REFUSED;

  /* NVIDIA and PoCL give some bit fields in 32 bits. */
  answer->size = MIN (size, written);
  if (row->answer == GPU_ANSWER_FLAGS && answer->size == sizeof (cl_uint))
    return GPU_CELL_PRESENT;
  if (array ? answer->size % element != 0 : answer->size != element)
    return GPU_CELL_MALFORMED;
  return GPU_CELL_PRESENT;
}

static guint64
integer_at (const Answer *answer, gsize element, gsize index)
{
  return element == sizeof (guint32) ? ((const guint32 *) answer->bytes)[index]
                                     : ((const guint64 *) answer->bytes)[index];
}

static void
add_taken (GStrvBuilder *builder, char *text)
{
  if (*text != '\0')
    g_strv_builder_add (builder, text);
  g_free (text);
}

static void
add_parts (GStrvBuilder *builder, const Answer *answer, const char *separators)
{
  g_autofree char *text = gpu_text_from_bytes ((const char *) answer->bytes, answer->size);
  g_autofree char **parts = g_strsplit_set (text, separators, -1);

  for (char **part = parts; *part != NULL; part++)
    add_taken (builder, g_strstrip (*part));
}

const char *
gpu_cl_find_device_id (const GpuClDriver *driver, cl_device_id device)
{
  guint index;

  return g_ptr_array_find (driver->devices, device, &index) ? driver->ids->pdata[index] : NULL;
}

static GStrv
decode_strv (const GpuClDriver *driver, const GpuRow *row, const Answer *answer)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  gsize element = shapes[row->answer].element;

  if (element == 1)
    add_parts (builder, answer, row->answer == GPU_ANSWER_LIST ? ";" : " \t\r\n");

  for (gsize i = 0; element > 1 && i < answer->size / element; i++)
    {
      guint64 value = integer_at (answer, element, i);
      const char *text;

      /* Partition lists end at 0, and some drivers give a lone 0 for any empty list. */
      if (value == 0)
        break;

      if (row->answer == GPU_ANSWER_DEVICES)
        text = gpu_cl_find_device_id (driver, (cl_device_id) (guintptr) value);
      else if (row->answer == GPU_ANSWER_STRING_POINTERS)
        text = (const char *) (guintptr) value;
      else if (row->answer == GPU_ANSWER_PARTITION_TYPE && i > 0)
        text = NULL;
      else
        text = gpu_row_get_nick (row, value);

      if (text != NULL)
        add_taken (builder, gpu_text_from_bytes (text, MAX_ANSWER));
      else if (row->answer == GPU_ANSWER_DEVICES)
        return NULL;
      else
        add_taken (builder, g_strdup_printf ("%" G_GUINT64_FORMAT, value));
    }
  return g_strv_builder_end (builder);
}

static GVariant *
decode_variant (const GpuRow *row, const Answer *answer)
{
  const cl_name_version *versions = (const cl_name_version *) answer->bytes;
  const QueueFamily *families = (const QueueFamily *) answer->bytes;
  gsize element = shapes[row->answer].element;
  GVariantBuilder builder;

  g_variant_builder_init (&builder, G_VARIANT_TYPE (row->signature));
  for (gsize i = 0; i < answer->size / element; i++)
    {
      g_autofree char *name = NULL;

      if (row->answer == GPU_ANSWER_NAME_VERSIONS)
        {
          name = gpu_text_from_bytes (versions[i].name, sizeof versions[i].name);
          g_variant_builder_add (&builder, "(su)", name, versions[i].version);
        }
      else if (row->answer == GPU_ANSWER_QUEUE_FAMILIES)
        {
          name = gpu_text_from_bytes (families[i].name, sizeof families[i].name);
          g_variant_builder_add (&builder, "(sttu)", name, families[i].properties,
                                 families[i].capabilities, families[i].count);
        }
      else
        g_variant_builder_add (&builder, "t", integer_at (answer, element, i));
    }
  return g_variant_builder_end (&builder);
}

static char *
decode_string (const GpuRow *row, const Answer *answer)
{
  const TopologyAmd *topology = (const TopologyAmd *) answer->bytes;
  const cl_uint *pci = (const cl_uint *) answer->bytes;

  switch (row->answer)
    {
    case GPU_ANSWER_UUID:
      return gpu_text_from_uuid (answer->bytes);
    case GPU_ANSWER_LUID:
      return g_strdup_printf ("%016" G_GINT64_MODIFIER "x",
                              GUINT64_FROM_BE (integer_at (answer, sizeof (guint64), 0)));
    case GPU_ANSWER_PCI_BUS_INFO:
      return gpu_text_from_pci_address (pci[0], pci[1], pci[2], pci[3]);
    case GPU_ANSWER_TOPOLOGY_AMD:
      if (topology->type != TOPOLOGY_TYPE_PCIE_AMD)
        return NULL;
      return g_strdup_printf ("%02x:%02x.%x", topology->bus, topology->device, topology->function);
    default:
      return gpu_text_from_bytes ((const char *) answer->bytes, answer->size);
    }
}

static guint64
decode_integer (const GpuRow *row, const Answer *answer)
{
  guint64 bits = 0;

  if (row->answer == GPU_ANSWER_INT)
    return (guint64) (gint64) * (const cl_int *) answer->bytes;
  if (row->answer != GPU_ANSWER_BOOL_FIELDS)
    return integer_at (answer, answer->size, 0);

  for (gsize i = 0; i < answer->size / sizeof (cl_bool); i++)
    bits |= (guint64) (integer_at (answer, sizeof (cl_bool), i) != 0) << i;
  return bits;
}

void
gpu_cl_query (const GpuClDriver *driver, gpointer handle, GpuRecord *record, guint index)
{
  const GpuRow *row = &record->table->rows[index];
  Answer answer = { NULL, 0 };
  cl_int code;
  GpuCellState state = ask (record->table, handle, row, &answer, &code);

  if (state != GPU_CELL_PRESENT)
    gpu_record_set_missing (record, index, state, code);
  else if (row->kind == GPU_KIND_STRING)
    gpu_record_take (record, index, decode_string (row, &answer));
  else if (row->kind == GPU_KIND_STRV)
    gpu_record_take (record, index, decode_strv (driver, row, &answer));
  else if (row->kind == GPU_KIND_VARIANT)
    gpu_record_take (record, index, decode_variant (row, &answer));
  else
    gpu_record_set_uint (record, index, decode_integer (row, &answer));

  g_free (answer.bytes);
}

gpointer
gpu_cl_query_object (cl_device_id device, guint index)
{
  const GpuTable *table = &gpu_cl_device_table;
  Answer answer = { NULL, 0 };
  gpointer object = NULL;
  cl_int code;

  if (ask (table, device, &table->rows[index], &answer, &code) == GPU_CELL_PRESENT)
    memcpy (&object, answer.bytes, sizeof object);

  g_free (answer.bytes);
  return object;
}
