/* Preloaded, this answers the ioctls of i915, xe, radeon and nouveau. The node is a file that holds
 * the driver's name, the total and used bytes of the card's memory and of the system's, and the
 * memory's clock in MHz.
 *
 * What libdrm does not declare is laid out here in words, as in the kernel's uapi headers, so that
 * a mistake in the library's own declarations is not shared. */

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <limits.h>
#include <radeon_drm.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NODES "/dev/dri/"

#define XE_DEVICE_QUERY _IOWR ('d', 0x40, uint64_t[5])
#define NOUVEAU_GETPARAM _IOWR ('d', 0x40, uint64_t[2])

typedef struct
{
  uint64_t total, used, system_total, system_used, megahertz;
} Answers;

static int
answer_i915 (const Answers *answers, const struct drm_i915_query *query)
{
  struct drm_i915_query_item *item = (void *) (uintptr_t) query->items_ptr;
  struct drm_i915_query_memory_regions *out = (void *) (uintptr_t) item->data_ptr;
  int size = sizeof *out + 2 * sizeof *out->regions;

  if (item->query_id != DRM_I915_QUERY_MEMORY_REGIONS || (item->length != 0 && item->length < size))
    {
      item->length = -EINVAL;
      return 0;
    }

  if (item->length != 0)
    {
      out->num_regions = answers->total != 0 ? 2 : 1;
      out->regions[0].region.memory_class = I915_MEMORY_CLASS_SYSTEM;
      out->regions[0].probed_size = out->regions[0].unallocated_size = answers->system_total;
      out->regions[1].region.memory_class = I915_MEMORY_CLASS_DEVICE;
      out->regions[1].probed_size = answers->total;
      out->regions[1].unallocated_size = answers->total - answers->used;
    }
  item->length = size;
  return 0;
}

/* The query's second word has its number and the size. A region is 11 words, after the count. */
static int
answer_xe (const Answers *answers, uint64_t query[5])
{
  uint64_t regions[] = {
    answers->total != 0 ? 2 : 1,
    0,
    answers->system_total,
    answers->system_used,
    [12] = 1,
    answers->total,
    answers->used,
    [22] = 0,
  };
  uint32_t size = 8 * (1 + 11 * regions[0]);
  uint32_t *halves = (uint32_t *) &query[1];

  if (halves[0] != 1 || (halves[1] != 0 && halves[1] != size))
    return EINVAL;
  if (halves[1] != 0)
    memcpy ((void *) (uintptr_t) query[2], regions, size);
  halves[1] = size;
  return 0;
}

static int
answer_radeon (const Answers *answers, const struct drm_radeon_info *info)
{
  void *out = (void *) (uintptr_t) info->value;

  if (info->request == RADEON_INFO_CURRENT_GPU_MCLK)
    *(uint32_t *) out = answers->megahertz;
  else if (info->request == RADEON_INFO_VRAM_USAGE)
    *(uint64_t *) out = answers->used;
  else if (info->request == RADEON_INFO_GTT_USAGE)
    *(uint64_t *) out = answers->system_used;
  else
    return EINVAL;
  return 0;
}

/* Before Linux 6.8 the driver does not know the parameter for what is used. */
static int
answer_nouveau (const Answers *answers, uint64_t parameter[2])
{
  parameter[1] = parameter[0] == 8 ? answers->total : parameter[0] == 19 ? answers->used : 0;
  return parameter[1] != 0 ? 0 : EINVAL;
}

/* Returns the error's number, or 0. */
static int
answer (int fd, unsigned long request, void *argument)
{
  char text[256] = "", *at = text;
  const char *driver;
  Answers answers;

  if (pread (fd, text, sizeof text - 1, 0) <= 0 || strchr (text, ' ') == NULL)
    return ENOTTY;

  driver = strsep (&at, " ");
  answers.total = strtoull (at, &at, 10);
  answers.used = strtoull (at, &at, 10);
  answers.system_total = strtoull (at, &at, 10);
  answers.system_used = strtoull (at, &at, 10);
  answers.megahertz = strtoull (at, &at, 10);

  if (strcmp (driver, "i915") == 0 && request == DRM_IOCTL_I915_QUERY)
    return answer_i915 (&answers, argument);
  if (strcmp (driver, "xe") == 0 && request == XE_DEVICE_QUERY)
    return answer_xe (&answers, argument);
  if (strcmp (driver, "nouveau") == 0 && request == NOUVEAU_GETPARAM)
    return answer_nouveau (&answers, argument);
  if (strcmp (driver, "radeon") == 0 && request == DRM_IOCTL_RADEON_INFO)
    return answer_radeon (&answers, argument);
  if (strcmp (driver, "radeon") != 0 || request != DRM_IOCTL_RADEON_GEM_INFO)
    return EINVAL;

  *(struct drm_radeon_gem_info *) argument =
      (struct drm_radeon_gem_info){ .gart_size = answers.system_total, .vram_size = answers.total };
  return 0;
}

/* umockdev opens a node only while a server of its own is there to answer the ioctls. */
[[gnu::visibility ("default")]] int
open64 (const char *path, int flags, ...)
{
  int (*real) (const char *path, int flags, ...) = dlsym (RTLD_NEXT, "open64");
  char node[PATH_MAX];
  va_list arguments;
  mode_t mode;

  va_start (arguments, flags);
  mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg (arguments, mode_t) : 0;
  va_end (arguments);

  if (strncmp (path, NODES, strlen (NODES)) != 0)
    return real (path, flags, mode);

  snprintf (node, sizeof node, "%s%s", getenv ("UMOCKDEV_DIR"), path);
  return real (node, flags, mode);
}

[[gnu::visibility ("default")]] int
ioctl (int fd, unsigned long request, ...)
{
  va_list arguments;
  void *argument;

  va_start (arguments, request);
  argument = va_arg (arguments, void *);
  va_end (arguments);

  if (_IOC_TYPE (request) != DRM_IOCTL_BASE)
    return (int) syscall (SYS_ioctl, fd, request, argument);

  errno = answer (fd, request, argument);
  return errno != 0 ? -1 : 0;
}
