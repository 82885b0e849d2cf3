#pragma once

#include <drm.h>
#include <glib.h>

/* The parts of the kernel's interface that Debian 12's libdrm does not declare. */

#define GPU_XE_QUERY_MEM_REGIONS 1
#define GPU_XE_CLASS_SYSMEM 0
#define GPU_XE_CLASS_VRAM 1

typedef struct
{
  guint64 extensions;
  guint32 query, size;
  guint64 data;
  guint64 reserved[2];
} GpuXeQuery;

typedef struct
{
  guint16 mem_class, instance;
  guint32 min_page_size;
  guint64 total_size, used;
  guint64 cpu_visible_size, cpu_visible_used;
  guint64 reserved[6];
} GpuXeRegion;

typedef struct
{
  guint32 num_mem_regions, pad;
  GpuXeRegion mem_regions[];
} GpuXeRegions;

#define GPU_IOCTL_XE_QUERY DRM_IOWR (DRM_COMMAND_BASE, GpuXeQuery)

#define GPU_NOUVEAU_FB_SIZE 8
#define GPU_NOUVEAU_VRAM_USED 19

typedef struct
{
  guint64 param, value;
} GpuNouveauParam;

#define GPU_IOCTL_NOUVEAU_GETPARAM DRM_IOWR (DRM_COMMAND_BASE, GpuNouveauParam)
