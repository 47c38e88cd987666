#include "engine/sched/replicas.h"

#include <stdatomic.h>
#include <string.h>

/* The part last begun under one cache. Passes with other numbers of parts go through the weights in
 * other directions, so each has its own. */
enum { DIRECTIONS = CACHE_LINE };

struct panel_replicas {
    const machine_topology *topology;
    float **copies;                        /* (nodes) */
    _Atomic uint8_t (*latest)[DIRECTIONS]; /* (caches) */
};

heed_status panels_replicate(arena *owner, const machine_topology *topology, panel_matrix *matrix,
                             heed_error *error) {
    struct panel_replicas *replicas = ARENA_NEW(owner, struct panel_replicas, 1);
    float **copies = ARENA_NEW(owner, float *, topology->nodes);
    TRY(arena_check(owner, error));
    *replicas = (struct panel_replicas){
        topology, copies, arena_allocate(owner, topology->caches, sizeof *replicas->latest)};
    copies[0] = matrix->data;
    for (size_t node = 1; node < topology->nodes; node++)
        copies[node] = panels_create(owner, matrix->rows, matrix->columns, matrix->width).data;
    TRY(arena_check(owner, error));

    const size_t bytes = panels_count(matrix) * matrix->rows * matrix->width * sizeof(float);
#pragma omp parallel for num_threads(topology->nodes) if (topology->nodes > 1)
    for (size_t node = 0; node < topology->nodes; node++) {
        if (topology->nodes > 1)
            topology_bind(topology, node, copies[node], bytes);
        if (node > 0)
            memcpy(copies[node], matrix->data, bytes);
    }
    matrix->replicas = replicas;
    return HEED_OK;
}

panel_matrix panels_nearest(const panel_matrix *matrix) {
    panel_matrix nearest = *matrix;
    if (matrix->replicas)
        nearest.data = matrix->replicas->copies[topology_here(matrix->replicas->topology).node];
    return nearest;
}

size_t sweep_take(weight_sweep *sweep) {
    const struct panel_replicas *replicas = sweep->weights->replicas;
    _Atomic uint8_t alone = 0, *latest = &alone;
    if (replicas)
        latest =
            &replicas->latest[topology_here(replicas->topology).cache][sweep->parts % DIRECTIONS];
    size_t part = *latest % sweep->parts;
    while (atomic_exchange(&sweep->taken[part], true))
        part = (part + 1) % sweep->parts;
    *latest = (uint8_t)part;
    return part;
}
