#pragma once

#include <glib-object.h>

#define BENCH_TYPE_PLAIN (bench_plain_get_type ())

G_DECLARE_FINAL_TYPE (BenchPlain, bench_plain, BENCH, PLAIN, GObject)

BenchPlain *bench_plain_new (void);
