#include "engine/sched/spread.h"

#include <stdatomic.h>
#include <string.h>

/* The part last begun under one cache. Passes with other numbers of parts go through the weights in
 * other directions, so each has its own. */
enum { DIRECTIONS = CACHE_LINE };

struct panel_spread {
    const machine_topology *topology;
    float **copies;                        /* (nodes) */
    _Atomic uint8_t (*latest)[DIRECTIONS]; /* (caches) */
};

heed_status panels_spread(arena *owner, const machine_topology *topology, panel_matrix *matrix,
                          heed_error *error) {
    struct panel_spread *spread = ARENA_NEW(owner, struct panel_spread, 1);
    float **copies = ARENA_NEW(owner, float *, topology->nodes);
    TRY(arena_check(owner, error));
    *spread = (struct panel_spread){
        topology, copies, arena_allocate(owner, topology->caches, sizeof *spread->latest)};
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
    matrix->spread = spread;
    return HEED_OK;
}

panel_matrix panels_nearest(const panel_matrix *matrix) {
    panel_matrix nearest = *matrix;
    if (matrix->spread)
        nearest.data = matrix->spread->copies[topology_here(matrix->spread->topology).node];
    return nearest;
}

size_t sweep_take(weight_sweep *sweep) {
    const struct panel_spread *spread = sweep->weights->spread;
    _Atomic uint8_t alone = 0, *latest = &alone;
    if (spread)
        latest = &spread->latest[topology_here(spread->topology).cache][sweep->parts % DIRECTIONS];
    size_t part = *latest % sweep->parts;
    while (atomic_exchange(&sweep->taken[part], true))
        part = (part + 1) % sweep->parts;
    *latest = (uint8_t)part;
    return part;
}
