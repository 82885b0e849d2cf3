#pragma once

#include "backends/gpu-driver-private.h"

/* What goes through the probe's pipes: frames, in the machine's own byte order. */

/* The descriptor on which the probe answers the library, and a worker the supervisor. */
#define GPU_WIRE_FD 3

/* The payload of the first frame. The two sides talk only if they have the same. */
#define GPU_WIRE_GREETING "gpudev-probe " GPU_VERSION " " GPU_TABLES_DIGEST

#define GPU_WIRE_MAX_PAYLOAD (16 << 20)

typedef enum
{
  GPU_FRAME_HELLO = 1,
  GPU_FRAME_PID,    /* the supervisor's, as a pid_t */
  GPU_FRAME_RECORD, /* one that the source yields */
  GPU_FRAME_LOG,    /* what the source printed */
  GPU_FRAME_DONE,   /* the source has no more */
  GPU_FRAME_END,    /* no source has */
} GpuFrameType;

typedef struct
{
  guint32 size;
  guint16 type;
  guint16 source;
} GpuFrame;

typedef enum
{
  GPU_PARSE_FRAME,
  GPU_PARSE_INCOMPLETE,
  GPU_PARSE_INVALID,
} GpuParse;

void gpu_wire_put (GByteArray *out, GpuFrameType type, guint source, gconstpointer payload,
                   gsize size);
/* Takes the record. Rows that hold objects stay behind. */
void gpu_wire_put_record (GByteArray *out, guint source, GpuRecord *record);

/* Looks at the frame at *offset and, if it is whole, moves past it. */
GpuParse gpu_wire_next (const GByteArray *in, gsize *offset, GpuFrame *frame,
                        const guint8 **payload);
/* NULL where the bytes are not a record, as when a driver has overwritten the worker's memory. */
GpuRecord *gpu_wire_parse_record (const guint8 *payload, gsize size);

/* Appends what a descriptor has ready. Returns as read() does. */
gssize gpu_wire_read (int fd, GByteArray *in);
