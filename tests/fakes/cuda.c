/* A fake libcuda.so.1. [driver] has version; each [device N] has name, uuid, mig-uuid, pci,
 * total-memory, peers and the attributes by number. With OLD, the newer calls are left out. */

#include "fake.h"

#include <string.h>
#include <unistd.h>

enum
{
  INVALID_VALUE = 1,
  NOT_INITIALIZED = 3,
  NO_DEVICE = 100,
  INVALID_DEVICE = 101,
};

static int initialised_by;

/* As the real one does, this numbers the devices by CUDA_VISIBLE_DEVICES. */
static int
find_visible (int ordinal)
{
  const char *visible = g_getenv ("CUDA_VISIBLE_DEVICES");
  g_auto (GStrv) indices = g_strsplit (visible ?: "", ",", -1);

  if (visible == NULL)
    return ordinal >= 0 && fake_get (fake_device (ordinal), "name") != NULL ? ordinal : -1;
  if ((guint) ordinal >= g_strv_length (indices))
    return -1;

  for (int i = 0; g_str_has_prefix (indices[ordinal], "GPU-") && i < fake_count ("device"); i++)
    if (g_str_has_suffix (indices[ordinal], fake_get (fake_device (i), "uuid")))
      return i;
  return (int) g_ascii_strtoll (indices[ordinal], NULL, 10);
}

#define ENTER_DEVICE                                       \
  const char *group = fake_device (find_visible (device)); \
  if (find_visible (device) < 0)                           \
    return INVALID_DEVICE;                                 \
  FAKE_ENTER (group)

FAKE_EXPORT int
cuInit (unsigned int flags)
{
  fake_reload ();
  FAKE_ENTER ("driver");

  /* A child that was forked after this call can't use CUDA. */
  g_atomic_int_compare_and_exchange (&initialised_by, 0, getpid ());
  if (g_atomic_int_get (&initialised_by) != getpid ())
    return NOT_INITIALIZED;
  return find_visible (0) >= 0 ? 0 : NO_DEVICE;
}

FAKE_EXPORT int
cuGetErrorName (int code, const char **name)
{
  *name = code == NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : NULL;
  return *name != NULL ? 0 : INVALID_VALUE;
}

FAKE_EXPORT int
cuDriverGetVersion (int *version)
{
  FAKE_ENTER ("driver");
  *version = (int) fake_get_int ("driver", "version", 0);
  return 0;
}

FAKE_EXPORT int
cuDeviceGetCount (int *count)
{
  FAKE_ENTER ("driver");
  for (*count = 0; find_visible (*count) >= 0;)
    (*count)++;
  *count = (int) fake_get_int ("driver", "count", *count);
  return 0;
}

FAKE_EXPORT int
cuDeviceGet (int *handle, int device)
{
  ENTER_DEVICE;
  *handle = device;
  return 0;
}

FAKE_EXPORT int
cuDeviceGetName (char *name, int length, int device)
{
  ENTER_DEVICE;
  g_strlcpy (name, fake_get (group, "name"), length);
  return 0;
}

FAKE_EXPORT int
cuDeviceGetAttribute (int *value, int attribute, int device)
{
  char key[16];

  ENTER_DEVICE;
  g_snprintf (key, sizeof key, "%d", attribute);
  *value = (int) fake_get_int (group, key, 0);
  return fake_get (group, key) != NULL ? 0 : INVALID_VALUE;
}

FAKE_EXPORT int
cuDeviceTotalMem (unsigned int *bytes, int device)
{
  *bytes = G_MAXUINT;
  return 0;
}

FAKE_EXPORT int
cuDeviceTotalMem_v2 (size_t *bytes, int device)
{
  ENTER_DEVICE;
  *bytes = fake_get_int (group, "total-memory", 0);
  return 0;
}

FAKE_EXPORT int
cuDeviceGetPCIBusId (char *id, int length, int device)
{
  ENTER_DEVICE;
  g_strlcpy (id, fake_get (group, "pci") ?: "", length);
  return fake_get (group, "pci") != NULL ? 0 : INVALID_VALUE;
}

FAKE_EXPORT int
cuDeviceCanAccessPeer (int *can, int device, int peer)
{
  const char *peers = fake_get (fake_device (device), "peers");

  *can = peers != NULL && peer < 10 && strchr (peers, '0' + peer) != NULL;
  return fake_get ("driver", "fault.cuDeviceCanAccessPeer") ? fake_enter ("driver", G_STRFUNC) : 0;
}

FAKE_EXPORT int
cuDeviceGetUuid (guint8 *uuid, int device)
{
  ENTER_DEVICE;
  return fake_unhex (fake_get (group, "uuid") ?: "", uuid, 16) == 16 ? 0 : INVALID_VALUE;
}

#ifndef OLD
FAKE_EXPORT int
cuDeviceGetUuid_v2 (guint8 *uuid, int device)
{
  const char *text;

  ENTER_DEVICE;
  text = fake_get (group, "mig-uuid") ?: fake_get (group, "uuid");
  return fake_unhex (text ?: "", uuid, 16) == 16 ? 0 : INVALID_VALUE;
}
#endif
