#include "layout.h"

#include "graphs.h"

/* Gives a part as much of the height as there is room for. */
static void
grow (int *part, int height, int *room)
{
  int more = CLAMP (height - *part, 0, *room);

  *part += more;
  *room -= more;
}

/* The same, if there is room for all of it. */
static void
grow_fully (int *part, int height, int *room)
{
  if (height - *part <= *room)
    grow (part, height, room);
}

CliLayout
cli_layout_share (CliArea area, CliNeeds needs)
{
  CliLayout layout = {};
  CliArea *parts[] = { &layout.cards, &layout.notices, &layout.graphs, &layout.processes };
  int *cards = &layout.cards.height, *notices = &layout.notices.height;
  int *graphs = &layout.graphs.height, *processes = &layout.processes.height;
  int room = MAX (area.height, 0), gaps = 0, y = area.y;

  /* Each part gets what it is useless without, before any gets more. */
  grow (cards, MIN (needs.cards, MAX (area.height / 2, 2)), &room);
  grow (notices, MIN (needs.brief_notices, 4), &room);
  grow_fully (processes, MIN (needs.processes, 4), &room);
  grow_fully (graphs, MIN (needs.graphs, CLI_GRAPHS_LEAST_HEIGHT), &room);
  grow (cards, needs.cards, &room);
  grow (processes, MIN (needs.processes, 9), &room);
  grow (graphs, *graphs > 0 ? 6 : 0, &room);
  grow (notices, MIN (needs.brief_notices, 8), &room);
  if (needs.whole_notices <= area.height / 3)
    grow_fully (notices, needs.whole_notices, &room);
  grow_fully (&gaps, area.height >= 28 ? (*notices > 0) + (*graphs > 0) : 0, &room);
  grow (graphs, *graphs > 0 ? area.height / 3 : 0, &room);
  grow (processes, MIN (needs.processes, area.height / 3), &room);
  grow (graphs, *graphs > 0 ? needs.graphs : 0, &room);
  grow (processes, needs.processes, &room);

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      *parts[i] = (CliArea){ area.x, y, area.width, parts[i]->height };
      y += parts[i]->height;
      if (parts[i]->height > 0 && gaps-- > 0)
        y++;
    }
  return layout;
}
