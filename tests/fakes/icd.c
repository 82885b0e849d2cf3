/* A fake OpenCL ICD. Each [platform N] and [device N] has its answers by query number, such as
 * "0x102B=text:Name"; a device's "platform" is 0 unless it is given.
 *
 * An answer is text:, u32: or u64: with numbers, hex: with bytes, devices: with indices, strings:
 * with words, error: with a code, or size: with what the size query alone reports ("size:" leaves
 * it unwritten). With "rival" in [driver], loading aborts if that library is loaded. */

#include "fake.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OBJECTS 512

typedef struct _Object
{
  const cl_icd_dispatch *dispatch;
  const char *group;
  struct _Object *platform;
  struct _Object *parent;
  int references;
} Object;

static cl_icd_dispatch dispatch;
static Object platforms[MAX_OBJECTS], devices[MAX_OBJECTS];

static void
append_word (GByteArray *bytes, const char *type, const char *word)
{
  guint64 number = g_ascii_strtoull (word, NULL, 0);
  gconstpointer pointer = *type == 'd' ? (gconstpointer) &devices[number] : g_intern_string (word);

  if (g_str_has_prefix (type, "u32:"))
    g_byte_array_append (bytes, (const guint8 *) &(guint32){ number }, sizeof (guint32));
  else if (g_str_has_prefix (type, "u64:"))
    g_byte_array_append (bytes, (const guint8 *) &number, sizeof number);
  else
    g_byte_array_append (bytes, (const guint8 *) &pointer, sizeof pointer);
}

static cl_int
give (gconstpointer bytes, gsize length, size_t room, void *out, size_t *size)
{
  if (out != NULL && room < length)
    return CL_INVALID_VALUE;
  if (out != NULL && length > 0)
    memcpy (out, bytes, length);
  if (size != NULL)
    *size = length;
  return CL_SUCCESS;
}

static cl_int
answer (const Object *object, cl_uint name, size_t room, void *out, size_t *size)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  const char *text, *rest;
  char key[16];

  g_snprintf (key, sizeof key, "0x%04X", name);
  text = fake_enter (object->group, key) == 0 ? fake_get (object->group, key) : NULL;
  if (text == NULL)
    return CL_INVALID_VALUE;

  rest = strchr (text, ':') + 1;
  if (g_str_has_prefix (text, "error:"))
    return (cl_int) g_ascii_strtoll (rest, NULL, 10);
  if (g_str_has_prefix (text, "text:"))
    return give (rest, strlen (rest) + 1, room, out, size);

  if (g_str_has_prefix (text, "size:"))
    {
      if (size != NULL && *rest != '\0')
        *size = g_ascii_strtoull (rest, NULL, 0);
      return CL_SUCCESS;
    }

  if (g_str_has_prefix (text, "hex:"))
    {
      g_byte_array_set_size (bytes, strlen (rest));
      g_byte_array_set_size (bytes, fake_unhex (rest, bytes->data, bytes->len));
    }
  else
    {
      g_auto (GStrv) words = g_strsplit (rest, " ", -1);

      for (GStrv word = words; *word != NULL; word++)
        append_word (bytes, text, *word);
    }
  return give (bytes->data, bytes->len, room, out, size);
}

static cl_int
GetPlatformInfo (cl_platform_id platform, cl_uint name, size_t room, void *out, size_t *size)
{
  FAKE_ENTER (((Object *) platform)->group);
  return answer ((Object *) platform, name, room, out, size);
}

static cl_int
GetDeviceInfo (cl_device_id device, cl_uint name, size_t room, void *out, size_t *size)
{
  Object *object = (Object *) device;

  FAKE_ENTER (object->group);
  if (name == CL_DEVICE_PLATFORM)
    return give (&object->platform, sizeof (gpointer), room, out, size);
  if (name == CL_DEVICE_PARENT_DEVICE)
    return give (&object->parent, sizeof (gpointer), room, out, size);
  if (name == CL_DEVICE_REFERENCE_COUNT)
    return give (&(int){ g_atomic_int_get (&object->references) }, sizeof (int), room, out, size);
  return answer (object, name, room, out, size);
}

static cl_int
GetDeviceIDs (cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *out,
              cl_uint *count)
{
  cl_uint found = 0;

  fake_reload ();
  FAKE_ENTER (((Object *) platform)->group);
  for (int i = 0, n = fake_count ("device"); i < n; i++)
    {
      gboolean custom = g_strcmp0 (fake_get (devices[i].group, "0x1000"), "u64:16") == 0;

      if (devices[i].platform != (Object *) platform || custom != (type == CL_DEVICE_TYPE_CUSTOM))
        continue;
      if (out != NULL && found < room)
        out[found] = (cl_device_id) &devices[i];
      found++;
    }

  if (count != NULL)
    *count = fake_get_int (((Object *) platform)->group, "count", found);
  return found > 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

/* Any partition gives two. */
static cl_int
CreateSubDevices (cl_device_id device, const cl_device_partition_property *properties, cl_uint room,
                  cl_device_id *out, cl_uint *count)
{
  Object *parent = (Object *) device;

  FAKE_ENTER (parent->group);
  for (cl_uint i = 0; i < room; i++)
    out[i] = g_memdup2 (&(Object){ &dispatch, parent->group, parent->platform, parent, 1 },
                        sizeof (Object));
  if (count != NULL)
    *count = 2;
  return CL_SUCCESS;
}

static cl_int
RetainDevice (cl_device_id device)
{
  FAKE_ENTER (((Object *) device)->group);
  g_atomic_int_inc (&((Object *) device)->references);
  return CL_SUCCESS;
}

/* Freeing lets the sanitizers catch a release too many, or too few. */
static cl_int
ReleaseDevice (cl_device_id device)
{
  if (g_atomic_int_dec_and_test (&((Object *) device)->references))
    g_free (device);
  return CL_SUCCESS;
}

static void
set_up (void)
{
  const char *rival = fake_get ("driver", "rival");

  if (rival != NULL && dlopen (rival, RTLD_LAZY | RTLD_NOLOAD) != NULL)
    abort ();

  dispatch.clGetPlatformInfo = GetPlatformInfo;
  dispatch.clGetDeviceIDs = GetDeviceIDs;
  dispatch.clGetDeviceInfo = GetDeviceInfo;
  dispatch.clCreateSubDevices = CreateSubDevices;

  /* A 1.1 table ends before these. */
  if (!g_str_has_prefix (fake_get ("platform 0", "0x0901") ?: "", "text:OpenCL 1.1"))
    {
      dispatch.clRetainDevice = RetainDevice;
      dispatch.clReleaseDevice = ReleaseDevice;
    }

  for (int i = 0; i < MAX_OBJECTS; i++)
    {
      const char *group = fake_device (i);

      platforms[i] = (Object){ &dispatch, g_strdup_printf ("platform %d", i) };
      devices[i] =
          (Object){ &dispatch, group, &platforms[fake_get_int (group, "platform", 0)], NULL, 1 };
    }
}

static cl_int
GetPlatformIDs (cl_uint room, cl_platform_id *out, cl_uint *count)
{
  static gsize ready;
  cl_uint found = fake_count ("platform");

  FAKE_ENTER ("driver");
  if (g_once_init_enter (&ready))
    {
      set_up ();
      g_once_init_leave (&ready, TRUE);
    }

  for (cl_uint i = 0; out != NULL && i < MIN (room, found); i++)
    out[i] = (cl_platform_id) &platforms[i];
  if (count != NULL)
    *count = found;
  return found > 0 ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

FAKE_EXPORT void *
clGetExtensionFunctionAddress (const char *name)
{
  if (g_str_equal (name, "clGetPlatformInfo"))
    return GetPlatformInfo;
  return g_str_equal (name, "clIcdGetPlatformIDsKHR") ? GetPlatformIDs : NULL;
}
