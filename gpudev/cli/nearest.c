/* What a mistyped word may have meant. */

#include "cli.h"

#include <string.h>

static gsize
count_edits (const char *a, const char *b)
{
  gsize length = strlen (b);
  g_autofree gsize *costs = g_new0 (gsize, length + 1);

  for (gsize j = 0; j <= length; j++)
    costs[j] = j;

  for (; *a != '\0'; a++)
    {
      gsize diagonal = costs[0]++;

      for (gsize j = 1; j <= length; j++)
        {
          gsize replaced = diagonal + (g_ascii_tolower (*a) != g_ascii_tolower (b[j - 1]));

          diagonal = costs[j];
          costs[j] = MIN (replaced, MIN (costs[j], costs[j - 1]) + 1);
        }
    }
  return costs[length];
}

void
cli_nearest_offer (CliNearest *self, const char *candidate, const char *answer)
{
  gsize length = strlen (self->word);
  gsize edits;

  if (candidate == NULL)
    return;

  /* Near is a few slips of the finger, or a part of the whole. */
  edits = count_edits (self->word, candidate);
  if (edits > MIN ((length + 1) / 3, 3) && (length == 0 || strstr (candidate, self->word) == NULL))
    return;

  if (self->best == NULL || edits < self->edits)
    {
      g_free (self->best);
      self->best = g_strdup (answer ?: candidate);
      self->edits = edits;
    }
}

int
cli_nearest_fail (CliNearest *self, int status, const char *what)
{
  g_autofree char *best = g_steal_pointer (&self->best);

  if (best == NULL)
    return cli_fail (status, "There is no %s “%s”", what, self->word);
  return cli_fail (status, "There is no %s “%s”; the nearest is “%s”", what, self->word, best);
}
