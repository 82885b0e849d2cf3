#pragma once

#include <glib-object.h>

#include "util/gpu-nearest-private.h"

/* One line of a .table file. An empty column is NULL or 0. */
typedef struct
{
  const char *name;
  const char *constant;
  const char *aliases; /* further constants with the same number, separated by spaces */
  const char *unit;
  const char *group;
  const char *label;
  const char *description;
  const char *needs;     /* versions and extensions, any one of which allows the query */
  const char *signature; /* of a GPU_KIND_VARIANT */
  const GFlagsValue *values;
  guint32 number;
  guint8 answer; /* a GpuAnswer: the shape in which the driver gives the value */
  guint8 type;   /* a GpuValueType, which says how it is spelled */
  guint8 kind;   /* a GpuKind, which says how a record stores it */
  guint8 gtype;  /* index into gpu_gtypes */
  guint8 changes;
  guint8 translated; /* whether the catalogues have its label and description: not a driver's own */
  guint16 readings;  /* the GpuReadings that have it read */
} GpuRow;

/* The members of an enumeration or of flags, in ascending order, with labels for nicks. */
typedef struct
{
  GType (*get_type) (void);
  const char *context; /* of its labels in the catalogues; NULL for a driver's own */
  const GFlagsValue *values;
} GpuEnumLabels;

/* The tables of devices, platforms and cards all start with the id. */
#define GPU_ID_ROW 0

typedef struct _GpuTable GpuTable;

/* A subclass's table starts with its parent's rows, so a row has one index in both. */
struct _GpuTable
{
  const GpuRow *rows;
  guint n_rows;
  const GpuTable *parent;
  guint gtype; /* index into gpu_gtypes */
  GType *type; /* these are filled in on first use */
  GParamSpec **pspecs;
  GHashTable **index;
};

/* Spells a name that has underscores, or is in camelCase, as a property's. */
char *gpu_name_to_dashed (const char *name);

/* Takes a property's name in any of those spellings, or a constant. Returns -1 for no such row. */
int gpu_table_lookup (const GpuTable *table, const char *name);
/* The same, or NULL. So may the table be. */
const GpuRow *gpu_table_find (const GpuTable *table, const char *name);
void gpu_table_offer_names (const GpuTable *table, GpuNearest *nearest);

const char *gpu_row_get_nick (const GpuRow *row, guint64 value);
/* One nick for each bit; the bits that have none come last, as one hexadecimal number. */
GStrv gpu_row_get_flag_nicks (const GpuRow *row, guint64 flags);
