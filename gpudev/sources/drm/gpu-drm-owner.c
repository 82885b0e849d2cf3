/* One open node is one client, and several processes can hold it. The seat's manager opens it for
 * the compositor and keeps a copy, systemd stores another, and a child inherits its parent's. */

#include "gpu-drm-private.h"

#include "util/gpu-proc-private.h"

constexpr int MAX_ANCESTORS = 32;

static gboolean
is_keeper (guint pid, const GpuProcStat *stat)
{
  static const char *const keepers[] = { "systemd-logind", "elogind", "elogind-daemon",
                                         "seatd",          "systemd", NULL };

  return pid == 1 || g_strv_contains (keepers, stat->name ?: "");
}

static gboolean
has_inherited (const GpuProcStat *stat, GHashTable *users)
{
  guint ancestor = stat->parent;

  for (guint i = 0; i < MAX_ANCESTORS && ancestor > 1; i++)
    {
      g_auto (GpuProcStat) older = { NULL };

      if (g_hash_table_contains (users, GUINT_TO_POINTER (ancestor)))
        return TRUE;
      older = gpu_proc_read_stat (ancestor);
      ancestor = older.parent;
    }
  return FALSE;
}

guint
gpu_drm_choose_owner (const GArray *pids)
{
  g_autoptr (GHashTable) users = NULL;
  g_autoptr (GArray) stats = NULL;
  guint owner = g_array_index (pids, guint, 0);
  guint64 owners_key = 0;

  if (pids->len == 1)
    return owner;

  users = g_hash_table_new (NULL, NULL);
  stats = g_array_new (FALSE, FALSE, sizeof (GpuProcStat));
  g_array_set_clear_func (stats, (GDestroyNotify) gpu_proc_stat_clear);
  for (guint i = 0; i < pids->len; i++)
    {
      guint pid = g_array_index (pids, guint, i);
      GpuProcStat stat = gpu_proc_read_stat (pid);

      g_array_append_val (stats, stat);
      if (!is_keeper (pid, &stat))
        g_hash_table_add (users, GUINT_TO_POINTER (pid));
    }

  /* Of those that are left, the youngest was handed the descriptor. */
  for (guint i = 0; i < pids->len; i++)
    {
      const GpuProcStat *stat = &g_array_index (stats, GpuProcStat, i);
      guint pid = g_array_index (pids, guint, i);
      guint64 key = stat->started << 22 | pid;

      if (g_hash_table_contains (users, GUINT_TO_POINTER (pid)) && key > owners_key
          && !has_inherited (stat, users))
        {
          owner = pid;
          owners_key = key;
        }
    }
  return owner;
}
