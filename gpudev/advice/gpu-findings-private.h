#pragma once

#include "attributes/gpu-attributes-private.h"

/* An array of GpuFinding is kept with the gravest first. */

/* Takes the message. @card is NULL for what concerns the whole machine. */
void gpu_findings_add (GPtrArray *findings, GpuCard *card, GpuFindingCode code,
                       GpuSeverity severity, char *message);

/* The same for the finding that says that gpudev could not look. */
void gpu_findings_add_unchecked (GPtrArray *findings, GpuCard *card, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* For an array that others were appended to. Equally grave ones keep their order. */
void gpu_findings_sort (GPtrArray *findings);

/* What they come to; `healthy` for none. */
GpuVerdict gpu_findings_get_verdict (const GPtrArray *findings);
