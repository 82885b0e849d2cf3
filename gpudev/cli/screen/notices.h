/* What there is to say of the cards in words: their faults, and why they are slow or awake. */

#pragma once

#include "track.h"

typedef struct
{
  char *index; /* the card's */
  char *title;
  char *text;
  CliStyle style;
} CliNotice;

/* The gravest come first. */
GPtrArray *cli_notices_list (const CliView *view, const GPtrArray *tracks);
