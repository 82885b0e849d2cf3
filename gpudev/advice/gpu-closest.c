/* Chooses cards that are close together. There are too many sets to try them all, so one is grown
 * from each card, and the best of those is improved by swaps. */

#include "gpu-closest-private.h"

/* More than any card has. */
constexpr int MAX_LINKS = 256;

typedef struct
{
  guint64 penalty;
  guint widest; /* the gap of the worst pair, which sets the pace of a collective operation */
  guint64 gaps; /* of all pairs */
  double merit;
} Score;

typedef struct
{
  const GpuContender *contenders;
  guint count, n;
  const guint *gaps; /* count by count */
} Search;

/* Any direct link is closer than any way over PCI Express. */
static guint
measure_gap (GpuCard *a, GpuCard *b)
{
  guint links;

  if (a == NULL || b == NULL)
    return MAX_LINKS * (1 + GPU_DISTANCE_UNKNOWN);

  links = MIN (gpu_card_count_direct_links (a, b), MAX_LINKS);
  return links > 0 ? MAX_LINKS - links : MAX_LINKS * (1 + gpu_card_get_distance (a, b));
}

static gboolean
is_better (Score a, Score b)
{
  if (a.penalty != b.penalty)
    return a.penalty < b.penalty;
  if (a.widest != b.widest)
    return a.widest < b.widest;
  return a.gaps != b.gaps ? a.gaps < b.gaps : a.merit > b.merit;
}

/* An order lists every contender, and a set is its start. @score is that of the first @size. */
static Score
add_member (const Search *self, const guint *order, guint size, Score score, guint member)
{
  for (guint i = 0; i < size; i++)
    {
      guint gap = self->gaps[(gsize) member * self->count + order[i]];

      score.widest = MAX (score.widest, gap);
      score.gaps += gap;
    }
  score.penalty += self->contenders[member].penalty;
  score.merit += self->contenders[member].merit;
  return score;
}

static void
swap (guint *order, guint a, guint b)
{
  guint first = order[a];

  order[a] = order[b];
  order[b] = first;
}

/* Brings the best of the others to position @size. Among equals, the one that is there stays. */
static Score
add_best (const Search *self, guint *order, guint size, Score score)
{
  Score best = add_member (self, order, size, score, order[size]);

  for (guint i = size + 1; i < self->count; i++)
    {
      Score with = add_member (self, order, size, score, order[i]);

      if (is_better (with, best))
        {
          best = with;
          swap (order, size, i);
        }
    }
  return best;
}

static Score
grow (const Search *self, guint *order, guint seed)
{
  Score score = add_member (self, order, 0, (Score){ 0 }, seed);

  for (guint i = 0; i < self->count; i++)
    order[i] = i;
  swap (order, 0, seed);
  for (guint size = 1; size < self->n; size++)
    score = add_best (self, order, size, score);
  return score;
}

/* Offers each member's place to the others. */
static Score
swap_members (const Search *self, guint *order)
{
  guint last = self->n - 1;
  Score score = {};

  for (guint place = 0; place <= last; place++)
    {
      score = (Score){ 0 };
      swap (order, place, last);
      for (guint i = 0; i < last; i++)
        score = add_member (self, order, i, score, order[i]);
      score = add_best (self, order, last, score);
      swap (order, place, last);
    }
  return score;
}

void
gpu_choose_closest (GpuContender *contenders, guint count, guint n)
{
  g_autofree guint *gaps = g_new0 (guint, (gsize) count * count);
  g_autofree guint *order = g_new0 (guint, count);
  const Search search = { contenders, count, n, gaps };
  Score best = { .penalty = G_MAXUINT64 }, score;
  guint best_seed = 0;

  g_return_if_fail (n >= 1 && n <= count);

  for (gsize a = 0; a < count; a++)
    for (gsize b = 0; b < a; b++)
      gaps[a * count + b] = gaps[b * count + a] =
          measure_gap (contenders[a].card, contenders[b].card);

  for (guint seed = 0; seed < count; seed++)
    if (is_better (score = grow (&search, order, seed), best))
      {
        best = score;
        best_seed = seed;
      }

  grow (&search, order, best_seed);
  while (is_better (score = swap_members (&search, order), best))
    best = score;

  for (guint i = 0; i < count; i++)
    contenders[order[i]].chosen = i < n;
}
