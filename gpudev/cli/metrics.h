#pragma once

#include "cli.h"

/* The name of the attribute's metric, and the number to divide its value by. */
char *cli_metric_dup_name (const char *prefix, const GpuAttributeInfo *info, double *divisor);
/* For an enumeration or flags, the label that names each member. */
char *cli_metric_dup_label (const GpuAttributeInfo *info);
