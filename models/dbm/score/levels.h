/* The values of ζ and the amounts of clutter that studies and sweeps try. */
#ifndef HEED_MODELS_DBM_SCORE_LEVELS_H
#define HEED_MODELS_DBM_SCORE_LEVELS_H

#include "models/dbm/data/data.h"

enum { DBM_ZETA_LEVELS = 5, DBM_CLUTTER_LEVELS = 7 };

static const double DBM_ZETAS[DBM_ZETA_LEVELS] = {1, 1.5, 2, 3, 5};

/* Patches for a set of shapes or digits: from none, in quarters of its usual amount. */
static inline size_t dbm_clutter_level(const char *set, size_t level) {
    return level * (dbm_names_mnist(set) ? DBM_MNIST_CLUTTER : DBM_SHAPES_CLUTTER) / 4;
}

#endif
