#pragma once

#include "cli.h"

typedef struct
{
  const char *attribute;
  const char *name;
  double divisor;    /* from the attribute's unit to the metric's */
  const char *label; /* for an enumeration or flags, the label that names each member */
} CliMetric;

/* Each ends with an empty row. */
extern const CliMetric cli_card_metrics[];
extern const CliMetric cli_process_metrics[];
