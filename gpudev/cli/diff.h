#pragma once

#include "cli.h"

typedef struct
{
  json_object *json;   /* the differences so far; NULL for a report in text */
  GHashTable *ignored; /* names */
  guint count;

  /* The device or card that is being compared, if any. */
  const char *kind;
  const char *key;
  const char *name; /* until it has been printed, before the first difference */
} Report;

/* One snapshot's devices or cards, and for each the other snapshot's that it is the same as. */
typedef struct
{
  GpuRegistry *registry;
  GPtrArray *objects;
  gpointer *partners;
} Side;

Side diff_side_make (GpuRegistry *registry, gboolean cards);
void diff_side_clear (Side *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Side, diff_side_clear)

/* Fills in the partners of both. */
void diff_pair (Side *a, Side *b);

/* The values are JSON or text, as the report is. Any argument but the first may be NULL. */
void diff_report_change (Report *report, const char *attribute, const char *before,
                         const char *after);
/* The value as the report spells it. NULL if it is missing, or the object is NULL. */
char *diff_query (const Report *report, gpointer object, const char *name);
void diff_compare_attribute (Report *report, const char *prefix, const char *name, gpointer a,
                             gpointer b);
void diff_compare_cards (Report *report, GpuCard *card_a, GpuCard *card_b);
