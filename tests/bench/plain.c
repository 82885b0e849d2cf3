/* The floor for property reads: a GObject with one int property, in a library of its own. */

#include "plain.h"

struct _BenchPlain
{
  GObject parent_instance;
  int warp_size;
};

G_DEFINE_TYPE (BenchPlain, bench_plain, G_TYPE_OBJECT)

static void
bench_plain_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_int (value, BENCH_PLAIN (object)->warp_size);
}

static void
bench_plain_class_init (BenchPlainClass *klass)
{
  G_OBJECT_CLASS (klass)->get_property = bench_plain_get_property;
  g_object_class_install_property (G_OBJECT_CLASS (klass), 1,
                                   g_param_spec_int ("warp-size", NULL, NULL, 0, 64, 0,
                                                     G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
bench_plain_init (BenchPlain *self)
{
  self->warp_size = 32;
}

BenchPlain *
bench_plain_new (void)
{
  return g_object_new (BENCH_TYPE_PLAIN, NULL);
}
