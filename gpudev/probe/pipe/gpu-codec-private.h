#pragma once

#include "gpu-link-private.h"
#include "record/gpu-record-private.h"

/* The payloads of frames. A parser gives NULL where the bytes are not what they should be, as when
 * a driver has overwritten its worker's memory. */

/* A row that holds an object stays behind, unless it is a reference. */
void gpu_codec_put_record (GpuLink *link, GpuFrameType type, guint tag, const GpuRecord *record);
GpuRecord *gpu_codec_parse_record (const GpuFrame *frame);
