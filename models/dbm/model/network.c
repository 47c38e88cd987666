#include "models/dbm/model/network.h"

enum { SPOTLIT_LAYERS = 2 };

static bool is_spotlit(const dbm_model *model, size_t level) {
    return level >= 1 && level <= min_size(SPOTLIT_LAYERS, model->depth) &&
           model->layers[1].field && model->layers[level].field;
}

heed_status dbm_network_create(arena *owner, const dbm_model *model, heed_isa isa,
                               dbm_network *network, heed_error *error) {
    network->model = model;
    TRY(kernels_open(owner, isa, &network->kernels, error));
    for (size_t level = 1; level <= model->depth; level++)
        TRY(dbm_link_create(owner, &network->kernels, model, level, &network->links[level], error));
    for (size_t level = 1; is_spotlit(model, level); level++) {
        dbm_point *centres = network->centres[level] =
            ARENA_NEW(owner, dbm_point, round_up(dbm_units(model, level), WORD_BITS));
        TRY(arena_check(owner, error));
        for (size_t unit = 0; unit < dbm_units(model, level); unit++)
            centres[unit] = dbm_field_centre(model, level, unit);
    }
    return HEED_OK;
}

heed_status dbm_check_attention(const dbm_model *model, const heed_dbm_attention *attention,
                                heed_error *error) {
    static const double LIMIT = 1000;
    if (attention->zeta_count >= model->depth)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "%zu values of zeta are too many: this model has %zu layers below its top one",
                    attention->zeta_count, model->depth - 1);
    for (size_t i = 0; i < attention->zeta_count; i++)
        if (!(attention->zetas[i] >= 1 && attention->zetas[i] <= LIMIT))
            return FAIL(error, HEED_BAD_ARGUMENT, "zeta must be from 1 to %g", LIMIT);
    if (attention->spotlight_strength == 0)
        return HEED_OK;
    if (!(attention->spotlight_strength > 0 && attention->spotlight_strength <= LIMIT &&
          attention->spotlight_radius >= 1 / LIMIT))
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "a spotlight needs a strength from 0 to %g and a positive radius", LIMIT);
    if (!is_spotlit(model, 1))
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "a spotlight needs receptive fields, and this model has none");
    return HEED_OK;
}
