#pragma once

#include "gpu-evidence-private.h"

/* The tests of the rules about links. Each returns its finding's message, or NULL. */
char *gpu_rules_test_narrow_link (const GpuEvidence *self);
char *gpu_rules_test_slow_link (const GpuEvidence *self);
char *gpu_rules_test_fabric (const GpuEvidence *self);
char *gpu_rules_test_links_down (const GpuEvidence *self);
char *gpu_rules_test_fewer_links (const GpuEvidence *self);

/* The cards whose direct links this one's are compared with. */
GPtrArray *gpu_rules_list_peers (GpuCard *card);
