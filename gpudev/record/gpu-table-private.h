#pragma once

#include <glib-object.h>

#include "util/gpu-nearest-private.h"

/* How a record stores a value. The kinds from STRING on are pointers that the record owns. */
typedef enum
{
  GPU_KIND_BOOLEAN,
  GPU_KIND_INT,
  GPU_KIND_UINT,
  GPU_KIND_UINT64,
  GPU_KIND_DOUBLE,
  GPU_KIND_ENUM,
  GPU_KIND_FLAGS,
  GPU_KIND_STRING,
  GPU_KIND_STRV,
  GPU_KIND_VARIANT,
  GPU_KIND_OBJECT,
} GpuKind;

/* The type column of a table, which says how a value is spelled. */
typedef enum
{
  GPU_VALUE_BOOL,
  GPU_VALUE_INT,
  GPU_VALUE_UINT,
  GPU_VALUE_HEX,
  GPU_VALUE_VERSION, /* packed into 10, 10 and 12 bits */
  GPU_VALUE_UINT64,
  GPU_VALUE_DOUBLE,
  GPU_VALUE_FLOAT, /* a limit, and not a measurement, so people get all of its digits */
  GPU_VALUE_STRING,
  GPU_VALUE_WORDS,
  GPU_VALUE_LIST, /* of texts that may hold spaces */
  GPU_VALUE_NUMBERS,
  GPU_VALUE_NAME_VERSIONS,
  GPU_VALUE_ARRAY, /* of any other signature */
  GPU_VALUE_ENUM,
  GPU_VALUE_FLAG, /* one member of a set of flags */
  GPU_VALUE_FLAGS,
  GPU_VALUE_OBJECT,
} GpuValueType;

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
  guint8 type;
  guint8 kind;
  guint8 gtype; /* index into gpu_gtypes */
  guint8 changes;
  guint16 readings; /* the GpuReadings that have it read */
} GpuRow;

/* The members of an enumeration or of flags, and a label for each. */
typedef struct
{
  GType (*get_type) (void);
  const GFlagsValue *values;
  const char *const *labels;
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
