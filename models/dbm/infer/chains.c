#include "models/dbm/infer/chains.h"

#include "models/dbm/infer/draw.h"

#include <math.h>
#include <string.h>

static const float USUAL_TOLERANCE = 0x1p-16f;

dbm_chains dbm_chains_create(arena *owner, const dbm_network *network, const dbm_dynamics *dynamics,
                             size_t room) {
    const size_t depth = network->model->depth;
    dbm_chains chains = {network,      *dynamics,
                         .beta = 1,    .tolerance = USUAL_TOLERANCE,
                         .room = room, .total = ARENA_NEW(owner, float, (WORD_BITS * room))};
    for (size_t level = 0; level <= depth; level++) {
        const size_t words = dbm_words(network, level);
        chains.states[level] = bits_create(owner, room, words);
        chains.lists[level] =
            (dbm_has_means(&chains) ? lists_create_weighted : lists_create)(owner, room, words);
        chains.changes[level] = changes_create(owner, room, words);
        chains.bottom_up[level] = float_states_create(owner, room, level > 0 ? words : 0);
        chains.top_down[level] = float_states_create(owner, room, level < depth ? words : 0);
        if (dbm_has_means(&chains)) {
            chains.means[level] = float_states_create(owner, room, words);
            chains.earlier_means[level] = float_states_create(owner, room, words);
        }
        if (dynamics->attention.spotlight_strength > 0 && network->centres[level])
            chains.spotlit[level] = float_states_create(owner, room, words);
    }
    return chains;
}

void dbm_chains_select(dbm_chains *chains, size_t first, size_t count) {
    chains->first = first;
    for (size_t level = 0; level <= chains->network->model->depth; level++)
        chains->states[level].rows = chains->means[level].rows = count;
}

void dbm_chains_clamp(dbm_chains *chains, const bit_matrix *images, const uint8_t *labels,
                      const uint32_t *order) {
    const bit_matrix *beside = &chains->states[chains->network->model->depth - 1];
    bits_gather(&chains->states[0], images, order);
    chains->labels_given = labels != NULL;
    for (size_t row = 0; labels && row < beside->rows; row++)
        bits_word(beside, beside->words - 1)[row] = 1ULL << labels[order[row]];
}

float dbm_chains_activity(const dbm_chains *chains, size_t row) {
    const dbm_model *model = chains->network->model;
    float on = 0, units = 0;
    for (size_t level = 1; level <= model->depth; level++) {
        const index_lists *lists = &chains->lists[level];
        const uint32_t *starts = lists->starts + row * lists->words;
        for (size_t i = starts[0]; i < starts[words_for(dbm_units(model, level))]; i++)
            on += lists->factors ? lists->factors[i] : 1;
        units += (float)dbm_units(model, level);
    }
    return on / units;
}

static word_rows word_of(const float_states *inputs, size_t word) {
    return (word_rows){float_states_word(inputs, word), WORD_BITS};
}

void dbm_chains_aim(dbm_chains *chains, size_t row, dbm_point target) {
    const heed_dbm_attention *attention = &chains->dynamics.attention;
    const float strength = (float)attention->spotlight_strength;
    const float spread = (float)(2 * pow(attention->spotlight_radius, 2));
    for (size_t level = 1; chains->spotlit[level].values; level++) {
        const dbm_link *link = &chains->network->links[level];
        for (size_t unit = 0; unit < link->upper_words * WORD_BITS; unit++) {
            const dbm_point centre = chains->network->centres[level][unit];
            const float dy = centre.y - target.y, dx = centre.x - target.x;
            *float_states_at(&chains->spotlit[level], row, unit) =
                link->up_bias[unit] - strength * (1 - expf(-(dy * dy + dx * dx) / spread));
        }
    }
}

void dbm_chains_bottom_up(const dbm_chains *chains, size_t level, size_t word, word_rows out) {
    const kernel_set *kernels = &chains->network->kernels;
    const dbm_link *link = &chains->network->links[level];
    const index_lists *below = &chains->lists[level - 1];
    if (chains->spotlit[level].values)
        kernels->vector->binary_multiply(below, link->up[word],
                                         word_of(&chains->spotlit[level], word), out);
    else
        dbm_link_up(kernels, link, below, word, out);
}

/* The kept inputs serve, but for odd layers' states, which were drawn before their neighbours. */
void dbm_chains_probabilities(const dbm_chains *chains, size_t level, size_t word, float *out) {
    const dbm_network *network = chains->network;
    const size_t count = dbm_chains_count(chains) * WORD_BITS;
    const bool stale = level % 2 && !dbm_has_means(chains);
    if (stale)
        dbm_chains_bottom_up(chains, level, word, (word_rows){out, WORD_BITS});
    else
        memcpy(out, float_states_word(&chains->bottom_up[level], word), count * sizeof *out);
    if (level < network->model->depth) {
        float *above = stale ? chains->total : float_states_word(&chains->top_down[level], word);
        if (stale)
            dbm_link_down(&network->kernels, &network->links[level + 1], &chains->lists[level + 1],
                          word, (word_rows){above, WORD_BITS});
        network->kernels.vector->add_suppressed(out, above, 1, count, out);
    }
    network->kernels.vector->sigmoid(out, count);
}

static dbm_draw draw_of(const dbm_chains *chains, size_t level) {
    return (dbm_draw){chains->dynamics.seed, "dbm inference", chains->cycle, level, chains->first};
}

/* Whether a cycle sums its inputs anew, which also keeps rounding errors from building up. */
static bool is_fresh(size_t cycle) {
    enum { CYCLES_BETWEEN_FRESH_SUMS = 64 };
    return cycle == 0 || cycle % CYCLES_BETWEEN_FRESH_SUMS == 1;
}

static bool has_labels(const dbm_chains *chains, size_t level) {
    return dbm_holds_labels(chains->network, level, chains->states[level].words - 1);
}

static bool is_fixed(const dbm_chains *chains, size_t level) {
    return level < chains->floor || (level == 0 && chains->clamped && !has_labels(chains, level));
}

static const float *update_bottom_up(const dbm_chains *chains, size_t level, size_t word) {
    const dbm_network *network = chains->network;
    const word_rows inputs = word_of(&chains->bottom_up[level], word);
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
    const word_rows inputs = word_of(&chains->top_down[level], word);
    if (is_fresh(chains->cycle))
        dbm_link_down(kernels, link, &chains->lists[level + 1], word, inputs);
    else
        kernels->vector->binary_update(&chains->changes[level + 1].lists, link->down[word],
                                       inputs.data);
    return inputs.data;
}

/* Leaves a word's whole input in `total`. */
static void sum_inputs(const dbm_chains *chains, size_t level, size_t word) {
    const dbm_network *network = chains->network;
    const heed_dbm_attention *attention = &chains->dynamics.attention;
    const size_t count = dbm_chains_count(chains) * WORD_BITS;
    if (level == chains->floor || dbm_holds_labels(network, level, word)) {
        memcpy(chains->total, update_top_down(chains, level, word), count * sizeof(float));
    } else if (level == network->model->depth || chains->cycle == 0) {
        memcpy(chains->total, update_bottom_up(chains, level, word), count * sizeof(float));
    } else {
        const float zeta = level <= attention->zeta_count ? (float)attention->zetas[level - 1] : 1;
        network->kernels.vector->add_suppressed(update_bottom_up(chains, level, word),
                                                update_top_down(chains, level, word), zeta, count,
                                                chains->total);
    }
}

static void temper(float *inputs, size_t count, float beta) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        inputs[i] *= beta;
}

/* Leaves the word's probabilities in `total`. */
static void draw_word(const dbm_chains *chains, size_t level, size_t word) {
    const dbm_network *network = chains->network;
    const bit_matrix *states = &chains->states[level];
    sum_inputs(chains, level, word);
    if (chains->beta != 1)
        temper(chains->total, states->rows * WORD_BITS, chains->beta);
    if (dbm_holds_labels(network, level, word))
        dbm_draw_labels(draw_of(chains, level), chains->total, network->model->classes, states);
    else
        dbm_draw_units(&network->kernels, draw_of(chains, level), chains->total, word, states);
}

static bool is_clamped(const dbm_chains *chains, size_t level, size_t word) {
    return dbm_holds_labels(chains->network, level, word) ? chains->labels_given
                                                          : level == 0 && chains->clamped;
}

/* The sweep starts each word that is not clamped from silence. */
static void reset_word(const dbm_chains *chains, size_t level, size_t word) {
    const bit_matrix *states = &chains->states[level];
    if (!is_clamped(chains, level, word))
        memset(bits_word(states, word), 0, states->rows * sizeof *states->masks);
    if (dbm_has_means(chains))
        float_states_unpack(&chains->means[level], word, states);
}

static void list_states(dbm_chains *chains, size_t level) {
    if (dbm_has_means(chains))
        float_states_list(&chains->lists[level], &chains->means[level]);
    else
        lists_fill(&chains->network->kernels, &chains->lists[level], &chains->states[level]);
}

static void note_changes(dbm_chains *chains, size_t level) {
    if (dbm_has_means(chains))
        float_states_list_changes(&chains->changes[level].lists, &chains->means[level],
                                  &chains->earlier_means[level]);
    else
        changes_note(&chains->network->kernels, &chains->changes[level], &chains->states[level]);
}

static void update_layer(dbm_chains *chains, size_t level) {
    const bool sweeping = chains->cycle == 0;
    for (size_t word = 0; word < chains->states[level].words; word++) {
        if (sweeping)
            reset_word(chains, level, word);
        if (is_clamped(chains, level, word) ||
            (sweeping && dbm_holds_labels(chains->network, level, word)))
            continue;
        draw_word(chains, level, word);
        if (dbm_has_means(chains))
            float_states_follow(&chains->means[level], word, chains->total, chains->tolerance);
    }
    if (is_fresh(chains->cycle))
        list_states(chains, level);
}

void dbm_chains_sweep(dbm_chains *chains, size_t top) {
    chains->cycle = 0;
    chains->clamped = true;
    chains->floor = 0;
    for (size_t level = 0; level <= top; level++)
        update_layer(chains, level);
}

void dbm_chains_release(dbm_chains *chains, size_t floor) {
    chains->cycle = 0;
    chains->clamped = false;
    chains->floor = floor;
    for (size_t level = floor; level <= chains->network->model->depth; level++)
        list_states(chains, level);
}

/* Each layer's changes reach both neighbours in the next half cycle, and so count once. */
static void update_alternate_layers(dbm_chains *chains, size_t first) {
    for (size_t level = first; level <= chains->network->model->depth; level += 2)
        if (!is_fixed(chains, level)) {
            update_layer(chains, level);
            note_changes(chains, level);
        }
}

void dbm_chains_run(dbm_chains *chains, size_t cycle) {
    const size_t depth = chains->network->model->depth;
    for (size_t level = 0; chains->cycle == 0 && level <= depth; level++)
        note_changes(chains, level); /* the first cycle's changes are from the sweep's states */
    while (chains->cycle < cycle) {
        chains->cycle++;
        update_alternate_layers(chains, 1);
        update_alternate_layers(chains, 0);
        const bool needs_lists = chains->cycle == cycle || is_fresh(chains->cycle + 1);
        for (size_t level = 0; needs_lists && level <= depth; level++)
            list_states(chains, level);
    }
}
