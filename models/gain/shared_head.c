#include "models/gain/shared_head.h"

#include "engine/mpi/ranks.h"

#include <string.h>

typedef struct {
    const char *path, *checksum, *model;
    head_use use;
} head_source;

heed_status pass_head(arena *owner, const heed_runtime *runtime, const feature_cache **cache,
                      const network_head **head, heed_error *error) {
    head_source source = {0};
    if (rank_leads(runtime))
        source = (head_source){(*cache)->path, (*cache)->checksum, (*head)->model, (*head)->use};
    TRY(ranks_pass_text(owner, runtime, &source.path, error));
    TRY(ranks_pass_text(owner, runtime, &source.checksum, error));
    TRY(ranks_pass_text(owner, runtime, &source.model, error));
    RANKS_PASS(runtime, source.use);
    if (rank_leads(runtime))
        return HEED_OK;

    feature_cache *own_cache = ARENA_NEW(owner, feature_cache, 1);
    network_head *own_head = ARENA_NEW(owner, network_head, 1);
    weights_file weights;
    TRY(arena_check(owner, error));
    TRY(cache_open(owner, source.path, own_cache, error));
    if (strcmp(own_cache->checksum, source.checksum) != 0)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: differs from rank 0's; ranks need a shared file system", source.path);
    TRY(weights_open_for(owner, own_cache, source.model, runtime, &weights, error));
    *cache = own_cache;
    *head = own_head;
    return head_load(owner, &weights, source.use, runtime, own_head, error);
}
