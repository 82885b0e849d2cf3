#include "gpu-nearest-private.h"

#include <string.h>

#include "gpu-text-private.h"

/* Only this much of each word is compared, which keeps a huge one cheap. */
constexpr int COMPARED = 96;

/* An edit adds, drops or replaces a letter, or swaps two. */
static guint
count_edits (const char *a, const char *b)
{
  gsize rows = strnlen (a, COMPARED), columns = strnlen (b, COMPARED);
  guint8 costs[COMPARED + 1][COMPARED + 1] = {};

  for (gsize i = 0; i <= COMPARED; i++)
    costs[i][0] = costs[0][i] = i;

  for (gsize i = 1; i <= rows; i++)
    for (gsize j = 1; j <= columns; j++)
      {
        gboolean differ = g_ascii_tolower (a[i - 1]) != g_ascii_tolower (b[j - 1]);
        int cost = MIN (costs[i - 1][j - 1] + differ, MIN (costs[i - 1][j], costs[i][j - 1]) + 1);

        if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
          cost = MIN (cost, costs[i - 2][j - 2] + 1);
        costs[i][j] = cost;
      }
  return costs[rows][columns];
}

void
gpu_nearest_offer (GpuNearest *self, const char *candidate, const char *answer)
{
  gsize length = strlen (self->word);
  guint edits;

  if (candidate == NULL)
    return;

  /* Near is a few slips of the finger, or a part of the whole that is more than a character. */
  edits = count_edits (self->word, candidate);
  if (edits > MIN ((length + 1) / 3, 3)
      && (length < 2 || strcasestr (candidate, self->word) == NULL))
    return;

  if (self->best == NULL || edits < self->edits)
    {
      g_free (self->best);
      self->best = g_strdup (answer ?: candidate);
      self->edits = edits;
    }
}

char *
gpu_nearest_finish (GpuNearest *self, const char *what)
{
  g_autofree char *best = g_steal_pointer (&self->best);
  g_autofree char *hint = best != NULL ? g_strdup_printf ("; the nearest is “%s”", best) : NULL;
  g_autofree char *message =
      g_strdup_printf ("There is no %s “%s”%s", what, self->word, hint ?: "");

  return gpu_text_escape (message);
}
