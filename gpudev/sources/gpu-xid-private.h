#pragma once

#include <glib.h>

/* What an Xid, an error report of NVIDIA's driver, says of the card. The gravest is last. */
typedef enum
{
  GPU_XID_SOFTWARE, /* nothing: a program or the driver may be the cause */
  GPU_XID_HARDWARE,
  GPU_XID_NEEDS_RESET,
} GpuXidGravity;

GpuXidGravity gpu_xid_get_gravity (guint xid);

/* A sentence with no full stop. */
const char *gpu_xid_get_meaning (guint xid);
