#pragma once

#include <glib-object.h>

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

/* The type column of a table: what the driver sends, and how the value is spelled. */
typedef enum
{
  GPU_WIRE_BOOL,
  GPU_WIRE_INT,
  GPU_WIRE_UINT,
  GPU_WIRE_HEX,
  GPU_WIRE_VERSION,
  GPU_WIRE_UINT64,
  GPU_WIRE_SIZE,
  GPU_WIRE_DOUBLE,
  GPU_WIRE_STRING,
  GPU_WIRE_UUID,
  GPU_WIRE_LUID,
  GPU_WIRE_PCI_BUS_INFO,
  GPU_WIRE_TOPOLOGY_AMD,
  GPU_WIRE_WORDS,
  GPU_WIRE_LIST,
  GPU_WIRE_ENUMS,
  GPU_WIRE_INTPTR_ENUMS,
  GPU_WIRE_PARTITION_TYPE,
  GPU_WIRE_SIZES,
  GPU_WIRE_UINTS,
  GPU_WIRE_DEVICES,
  GPU_WIRE_STRING_POINTERS,
  GPU_WIRE_NAME_VERSIONS,
  GPU_WIRE_QUEUE_FAMILIES,
  GPU_WIRE_ENUM,
  GPU_WIRE_FLAG,
  GPU_WIRE_FLAGS,
  GPU_WIRE_BOOL_FIELDS,
  GPU_WIRE_OBJECT,
} GpuWire;

/* One line of a .table file. An empty column is NULL or 0. */
typedef struct
{
  const char *name;
  const char *constant;
  const char *aliases; /* further constants with the same number, separated by spaces */
  const char *unit;
  const char *group;
  const char *description;
  const char *needs;     /* OpenCL versions and extensions, any one of which allows the query */
  const char *signature; /* of a GPU_KIND_VARIANT */
  const GFlagsValue *values;
  guint32 number;
  guint8 wire;
  guint8 kind;
  guint8 gtype; /* index into gpu_row_gtypes */
  guint8 changes;
} GpuRow;

typedef struct _GpuTable GpuTable;

/* A subclass's table starts with its parent's rows, so a row has one index in both. */
struct _GpuTable
{
  const GpuRow *rows;
  guint n_rows;
  const GpuTable *parent;
  GType *type; /* these are filled in on first use */
  GParamSpec **pspecs;
  GHashTable **index;
};

/* Takes a property name, with dashes or underscores, or a constant. Returns -1 for no such row. */
int gpu_table_lookup (const GpuTable *table, const char *name);
const char *gpu_table_suggest (const GpuTable *table, const char *name);

const char *gpu_row_get_nick (const GpuRow *row, guint64 value);
/* One nick for each bit; the bits that have none come last, as one hexadecimal number. */
GStrv gpu_row_get_flag_nicks (const GpuRow *row, guint64 flags);
