#include "gpu-table-private.h"

#include "util/gpu-text-private.h"

static GHashTable *
build_index (const GpuTable *table)
{
  GHashTable *index = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < table->n_rows; i++)
    g_hash_table_insert (index, (gpointer) table->rows[i].name, GUINT_TO_POINTER (i + 1));
  return index;
}

char *
gpu_name_to_dashed (const char *name)
{
  GString *dashed = g_string_new (NULL);

  for (const char *c = name; *c != '\0'; c++)
    {
      if (*c == '_' || g_ascii_isupper (*c))
        g_string_append_c (dashed, '-');
      if (*c != '_')
        g_string_append_c (dashed, g_ascii_tolower (*c));
    }
  return g_string_free (dashed, FALSE);
}

int
gpu_table_lookup (const GpuTable *table, const char *name)
{
  g_autofree char *dashed = NULL;
  guint found;

  if (g_once_init_enter (table->index))
    g_once_init_leave (table->index, build_index (table));

  found = GPOINTER_TO_UINT (g_hash_table_lookup (*table->index, name));
  if (found != 0)
    return (int) found - 1;

  dashed = gpu_name_to_dashed (name);
  found = GPOINTER_TO_UINT (g_hash_table_lookup (*table->index, dashed));
  if (found != 0)
    return (int) found - 1;

  for (guint i = 0; i < table->n_rows; i++)
    if (g_strcmp0 (table->rows[i].constant, name) == 0
        || gpu_text_has_word (table->rows[i].aliases, name))
      return (int) i;
  return -1;
}

const GpuRow *
gpu_table_find (const GpuTable *table, const char *name)
{
  int index = table != NULL ? gpu_table_lookup (table, name) : -1;

  return index >= 0 ? &table->rows[index] : NULL;
}

void
gpu_table_offer_names (const GpuTable *table, GpuNearest *nearest)
{
  for (guint i = 0; i < table->n_rows; i++)
    {
      gpu_nearest_offer (nearest, table->rows[i].name, NULL);
      gpu_nearest_offer (nearest, table->rows[i].constant, NULL);
      gpu_nearest_offer (nearest, table->rows[i].label, table->rows[i].name);
    }
}

const char *
gpu_row_get_nick (const GpuRow *row, guint64 value)
{
  for (const GFlagsValue *member = row->values; member->value_nick != NULL; member++)
    if (member->value == value)
      return member->value_nick;
  return NULL;
}

GStrv
gpu_row_get_flag_nicks (const GpuRow *row, guint64 flags)
{
  g_autoptr (GStrvBuilder) nicks = g_strv_builder_new ();

  for (const GFlagsValue *member = row->values; member->value_nick != NULL; member++)
    if (__builtin_popcount (member->value) == 1 && (flags & member->value) != 0)
      {
        g_strv_builder_add (nicks, member->value_nick);
        flags &= ~(guint64) member->value;
      }

  if (flags != 0)
    {
      g_autofree char *rest = g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", flags);

      g_strv_builder_add (nicks, rest);
    }
  return g_strv_builder_end (nicks);
}
