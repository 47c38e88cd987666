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
    dbm_chains chains = {network, *attention, seed, room,
                         .total = ARENA_NEW(owner, float, word_floats)};
    for (size_t level = 0; level <= model->depth; level++) {
        const size_t words =
            level < model->depth ? links[level + 1].lower_words : links[level].upper_words;
        chains.states[level] = bits_create(owner, room, words);
        chains.lists[level] = lists_create(owner, room, words);
        chains.changes[level] = changes_create(owner, room, words);
        chains.bottom_up[level] = ARENA_NEW(owner, float, level > 0 ? words * word_floats : 0);
        chains.top_down[level] =
            ARENA_NEW(owner, float, level < model->depth ? words * word_floats : 0);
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

/* Whether a cycle sums its inputs anew, which also keeps rounding errors from building up. */
static bool is_fresh(size_t cycle) {
    enum { CYCLES_BETWEEN_FRESH_SUMS = 64 };
    return cycle == 0 || cycle % CYCLES_BETWEEN_FRESH_SUMS == 1;
}

static bool has_labels(const dbm_chains *chains, size_t level) {
    const dbm_model *model = chains->network->model;
    return model->classes && level + 1 == model->depth;
}

static bool is_fixed(const dbm_chains *chains, size_t level) {
    return level < chains->floor || (level == 0 && chains->clamped && !has_labels(chains, level));
}

static const float *update_bottom_up(const dbm_chains *chains, size_t level, size_t word) {
    const dbm_network *network = chains->network;
    const word_rows inputs = word_of(chains, chains->bottom_up[level], word);
    if (chains->cycle > 0 && is_fixed(chains, level - 1))
        return inputs.data;
    if (is_fresh(chains->cycle))
        dbm_chains_bottom_up(chains, level, word, inputs);
    else
        network->kernels.vector->binary_update(&chains->changes[level - 1].lists,
                                               network->links[level].up[word], inputs.data);
    return inputs.data;
}

static const float *update_top_down(const dbm_chains *chains, size_t level, size_t word) {
    const kernel_set *kernels = &chains->network->kernels;
    const dbm_link *link = &chains->network->links[level + 1];
    const word_rows inputs = word_of(chains, chains->top_down[level], word);
    if (is_fresh(chains->cycle))
        dbm_link_down(kernels, link, &chains->lists[level + 1], word, inputs);
    else
        kernels->vector->binary_update(&chains->changes[level + 1].lists, link->down[word],
                                       inputs.data);
    return inputs.data;
}

static void sample_units(const dbm_chains *chains, size_t level) {
    const kernel_set *kernels = &chains->network->kernels;
    const dbm_model *model = chains->network->model;
    const heed_dbm_attention *attention = &chains->attention;
    const size_t count = chains->states[level].rows * WORD_BITS;
    const bool suppressed = level >= 1 && level <= attention->zeta_count;
    const float zeta = suppressed ? (float)attention->zetas[level - 1] : 1;
    for (size_t word = 0; word < words_for(dbm_units(model, level)); word++) {
        if (level == chains->floor)
            memcpy(chains->total, update_top_down(chains, level, word), count * sizeof(float));
        else if (level == model->depth || chains->cycle == 0)
            memcpy(chains->total, update_bottom_up(chains, level, word), count * sizeof(float));
        else
            kernels->vector->add_suppressed(update_bottom_up(chains, level, word),
                                            update_top_down(chains, level, word), zeta, count,
                                            chains->total);
        dbm_draw_units(kernels, draw_of(chains, level), chains->total, word,
                       &chains->states[level]);
    }
}

/* In the sweep no label is on. */
static void sample_labels(const dbm_chains *chains, size_t level) {
    const bit_matrix *states = &chains->states[level];
    if (chains->cycle == 0)
        memset(bits_word(states, states->words - 1), 0, states->rows * sizeof *states->masks);
    else
        dbm_draw_labels(draw_of(chains, level), update_top_down(chains, level, states->words - 1),
                        chains->network->model->classes, states);
}

static void list_states(dbm_chains *chains, size_t level) {
    lists_fill(&chains->network->kernels, &chains->lists[level], &chains->states[level]);
}

static void note_changes(dbm_chains *chains, size_t level) {
    changes_note(&chains->network->kernels, &chains->changes[level], &chains->states[level]);
}

static void sample_layer(dbm_chains *chains, size_t level) {
    if (level > 0 || !chains->clamped)
        sample_units(chains, level);
    if (has_labels(chains, level))
        sample_labels(chains, level);
    if (is_fresh(chains->cycle))
        list_states(chains, level);
}

void dbm_chains_sweep(dbm_chains *chains, size_t top) {
    chains->cycle = 0;
    chains->clamped = true;
    chains->floor = 0;
    for (size_t level = 0; level <= top; level++)
        sample_layer(chains, level);
}

void dbm_chains_release(dbm_chains *chains, size_t floor) {
    chains->cycle = 0;
    chains->clamped = false;
    chains->floor = floor;
    for (size_t level = floor; level <= chains->network->model->depth; level++)
        list_states(chains, level);
}

/* Each layer's changes reach both neighbours in the next half cycle, and so count once. */
static void sample_alternate_layers(dbm_chains *chains, size_t first) {
    for (size_t level = first; level <= chains->network->model->depth; level += 2)
        if (!is_fixed(chains, level)) {
            sample_layer(chains, level);
            note_changes(chains, level);
        }
}

void dbm_chains_run(dbm_chains *chains, size_t cycle) {
    const size_t depth = chains->network->model->depth;
    for (size_t level = 0; chains->cycle == 0 && level <= depth; level++)
        note_changes(chains, level); /* the first cycle's changes are from the sweep's states */
    while (chains->cycle < cycle) {
        chains->cycle++;
        sample_alternate_layers(chains, 1);
        sample_alternate_layers(chains, 0);
        const bool needs_lists = chains->cycle == cycle || is_fresh(chains->cycle + 1);
        for (size_t level = 0; needs_lists && level <= depth; level++)
            list_states(chains, level);
    }
}
