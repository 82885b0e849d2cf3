#pragma once

#include "gpu-pipe-private.h"
#include "gpu-question-private.h"
#include "sources/gpu-reading-private.h"

/* The payloads of frames. A parser gives NULL where the bytes are not what they should be, as when
 * a driver has overwritten its worker's memory. */

/* A row that holds an object stays behind, unless it is a reference. */
void gpu_codec_put_record (GpuPipe *pipe, GpuFrameType type, guint tag, const GpuRecord *record);
GpuRecord *gpu_codec_parse_record (const GpuFrame *frame);

void gpu_codec_put_reading (GpuPipe *pipe, guint tag, const GpuReading *reading);
GpuReading *gpu_codec_parse_reading (const GpuFrame *frame);

/* NULL unless the frame is a target that has all that the probe relies on. */
GpuRecord *gpu_codec_parse_target (const GpuFrame *frame);

gboolean gpu_codec_parse_question (const GpuFrame *frame, GpuQuestion *question);
GpuRecord *gpu_codec_parse_problem (const GpuFrame *frame);
