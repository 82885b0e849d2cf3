/* How the screen's lines are shared out. */

#pragma once

#include "canvas.h"

/* The lines that each part could use. */
typedef struct
{
  int cards, graphs, brief_notices, whole_notices, processes;
} CliNeeds;

typedef struct
{
  CliArea cards, notices, graphs, processes;
} CliLayout;

CliLayout cli_layout_share (CliArea area, CliNeeds needs);
