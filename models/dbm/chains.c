#include "models/dbm/chains.h"

#include "engine/jobs.h"

#include <math.h>
#include <string.h>

static bool is_spotlit(const dbm_model *model, size_t level) {
    return level >= 1 && level <= min_size(DBM_SPOTLIT_LAYERS, model->depth) &&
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

dbm_chains dbm_chains_create(arena *owner, const dbm_network *network,
                             const heed_dbm_attention *attention, size_t room, uint64_t seed) {
    const dbm_model *model = network->model;
    const dbm_link *links = network->links;
    const size_t word_floats = room * WORD_BITS;
    dbm_chains chains = {network,
                         *attention,
                         seed,
                         room,
                         .image_input = ARENA_NEW(owner, float, links[1].upper_words *word_floats),
                         .bottom_up = ARENA_NEW(owner, float, word_floats),
                         .top_down = ARENA_NEW(owner, float, word_floats)};
    for (size_t level = 0; level <= model->depth; level++) {
        const size_t words =
            level < model->depth ? links[level + 1].lower_words : links[level].upper_words;
        chains.states[level] = bits_create(owner, room, words);
        chains.lists[level] = lists_create(owner, room, words);
        if (attention->spotlight_strength > 0 && is_spotlit(model, level))
            chains.spotlit[level] = ARENA_NEW(owner, float, words *word_floats);
    }
    return chains;
}

/* Each cycle fetches all weights from the shared cache once for a block, so large blocks pay. */
size_t dbm_block_size(const heed_runtime *runtime, size_t count) {
    enum { LARGEST = 256 };
    const size_t threads = (size_t)team_size(runtime);
    return divide_up(count, round_up(divide_up(count, LARGEST), threads));
}

void dbm_chains_select(dbm_chains *chains, size_t first, size_t count) {
    chains->first = first;
    for (size_t level = 0; level <= chains->network->model->depth; level++)
        chains->states[level].rows = count;
}

static word_rows word_of(const dbm_chains *chains, float *inputs, size_t word) {
    return (word_rows){inputs + word * chains->room * WORD_BITS, WORD_BITS};
}

void dbm_chains_aim(dbm_chains *chains, size_t row, dbm_point target) {
    const float strength = (float)chains->attention.spotlight_strength;
    const float spread = (float)(2 * pow(chains->attention.spotlight_radius, 2));
    for (size_t level = 1; level <= DBM_SPOTLIT_LAYERS && chains->spotlit[level]; level++) {
        const dbm_link *link = &chains->network->links[level];
        for (size_t unit = 0; unit < link->upper_words * WORD_BITS; unit++) {
            const dbm_point centre = chains->network->centres[level][unit];
            const float dy = centre.y - target.y, dx = centre.x - target.x;
            float *inputs = word_of(chains, chains->spotlit[level], unit / WORD_BITS).data;
            inputs[row * WORD_BITS + unit % WORD_BITS] =
                link->up_bias[unit] - strength * (1 - expf(-(dy * dy + dx * dx) / spread));
        }
    }
}

void dbm_chains_bottom_up(const dbm_chains *chains, size_t level, size_t word, word_rows out) {
    const kernel_set *kernels = &chains->network->kernels;
    const dbm_link *link = &chains->network->links[level];
    const index_lists *below = &chains->lists[level - 1];
    if (level <= DBM_SPOTLIT_LAYERS && chains->spotlit[level])
        kernels->vector->binary_multiply(below, link->up[word],
                                         word_of(chains, chains->spotlit[level], word), out);
    else
        dbm_link_up(kernels, link, below, word, out);
}

static dbm_draw draw_of(const dbm_chains *chains, size_t level) {
    return (dbm_draw){chains->seed, "dbm inference", chains->cycle, level, chains->first};
}

/* A clamped image's input is computed in the sweep and kept, unless labels share its layer. */
static void gather_bottom_up(const dbm_chains *chains, size_t level, size_t word) {
    const size_t size = chains->states[level].rows * WORD_BITS * sizeof(float);
    if (level == 0) {
        memset(chains->bottom_up, 0, size);
    } else if (level == 1 && chains->clamped && !chains->network->links[1].classes) {
        const word_rows kept = word_of(chains, chains->image_input, word);
        if (chains->cycle == 0)
            dbm_chains_bottom_up(chains, level, word, kept);
        memcpy(chains->bottom_up, kept.data, size);
    } else {
        dbm_chains_bottom_up(chains, level, word, (word_rows){chains->bottom_up, WORD_BITS});
    }
}

static void gather_top_down(const dbm_chains *chains, size_t level, size_t word) {
    dbm_link_down(&chains->network->kernels, &chains->network->links[level + 1],
                  &chains->lists[level + 1], word, (word_rows){chains->top_down, WORD_BITS});
}

static void sample_units(const dbm_chains *chains, size_t level) {
    const kernel_set *kernels = &chains->network->kernels;
    const dbm_model *model = chains->network->model;
    const bit_matrix *states = &chains->states[level];
    const heed_dbm_attention *attention = &chains->attention;
    const double zeta =
        level >= 1 && level <= attention->zeta_count ? attention->zetas[level - 1] : 1;
    for (size_t word = 0; word < words_for(dbm_units(model, level)); word++) {
        gather_bottom_up(chains, level, word);
        if (chains->cycle > 0 && level < model->depth) {
            gather_top_down(chains, level, word);
            kernels->vector->add_suppressed(chains->bottom_up, chains->top_down, (float)zeta,
                                            states->rows * WORD_BITS);
        }
        dbm_draw_units(kernels, draw_of(chains, level), chains->bottom_up, word, states);
    }
}

/* In the sweep no label is on. */
static void sample_labels(const dbm_chains *chains, size_t level) {
    const bit_matrix *states = &chains->states[level];
    if (chains->cycle == 0) {
        memset(bits_word(states, states->words - 1), 0, states->rows * sizeof *states->masks);
        return;
    }
    gather_top_down(chains, level, states->words - 1);
    dbm_draw_labels(draw_of(chains, level), chains->top_down, chains->network->model->classes,
                    states);
}

static void sample_layer(dbm_chains *chains, size_t level) {
    const dbm_model *model = chains->network->model;
    const bool has_units = level > 0 || !chains->clamped;
    const bool has_labels = level + 1 == model->depth && model->classes;
    if (has_units)
        sample_units(chains, level);
    if (has_labels)
        sample_labels(chains, level);
    if (has_units || has_labels || chains->cycle == 0)
        lists_fill(&chains->network->kernels, &chains->lists[level], &chains->states[level]);
}

void dbm_chains_sweep(dbm_chains *chains, size_t top) {
    chains->cycle = 0;
    chains->clamped = true;
    for (size_t level = 0; level <= top; level++)
        sample_layer(chains, level);
}

void dbm_chains_run(dbm_chains *chains, size_t cycle) {
    const size_t depth = chains->network->model->depth;
    while (chains->cycle < cycle) {
        chains->cycle++;
        for (size_t level = 1; level <= depth; level += 2)
            sample_layer(chains, level);
        for (size_t level = 0; level <= depth; level += 2)
            sample_layer(chains, level);
    }
}
