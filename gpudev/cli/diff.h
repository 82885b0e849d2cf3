#pragma once

#include "cli.h"

typedef struct
{
  gboolean json;
  GHashTable *ignored; /* names */
  guint count;
  char *heading; /* printed before the first difference of a device or card */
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

/* The subject is a device's key or a card's id; in JSON, the whole member. The values are JSON or
 * text, as the report is. Any may be NULL. */
void diff_report_change (Report *report, const char *subject, const char *attribute,
                         const char *before, const char *after);
/* The value as the report spells it. NULL if it is missing, or the object is NULL. */
char *diff_query (const Report *report, gpointer object, const char *name);
void diff_compare_attribute (Report *report, const char *subject, const char *prefix,
                             const char *name, gpointer a, gpointer b);
void diff_compare_cards (Report *report, const char *subject, GpuCard *card_a, GpuCard *card_b);
