#include "models/dbm/model/link.h"

#include <math.h>
#include <string.h>

static void widen(band *range, size_t word) {
    range->first = range->end == 0 ? word : min_size(range->first, word);
    range->end = max_size(range->end, word + 1);
}

/* Every block of `up` gets a place in `down`. */
static void find_bands(const dbm_link *link) {
    for (size_t unit = 0; unit < dbm_units(link->model, link->level); unit++) {
        const dbm_field field = dbm_field_of(link->model, link->level, unit);
        const size_t last = field.first + (field.rows - 1) * field.stride + field.length - 1;
        widen(&link->up[unit / WORD_BITS], field.first / WORD_BITS);
        widen(&link->up[unit / WORD_BITS],
              link->classes ? link->lower_words - 1 : last / WORD_BITS);
    }
    for (size_t upper = 0; upper < link->upper_words; upper++)
        for (size_t lower = link->up[upper].first; lower < link->up[upper].end; lower++)
            widen(&link->down[lower], upper);
}

typedef enum { TO_LINK, TO_MODEL } direction;

/* Copies a unit's weights to `count` neighbours below. */
static void copy_run(const dbm_link *link, direction way, size_t unit, size_t first, size_t count,
                     float *weights) {
    float *packed = band_row(link->up[unit / WORD_BITS], first);
    uint64_t *links = link->links + (packed - link->up[0].weights) / WORD_BITS;
    packed += unit % WORD_BITS;
    for (size_t i = 0; i < count; i++) {
        if (way == TO_MODEL) {
            weights[i] = packed[i * WORD_BITS];
        } else {
            packed[i * WORD_BITS] = weights[i];
            links[i] |= 1ULL << unit % WORD_BITS;
        }
    }
}

static void copy_bias(direction way, float *packed, float *bias, size_t count) {
    memcpy(way == TO_LINK ? packed : bias, way == TO_LINK ? bias : packed, count * sizeof *bias);
}

static void copy_parameters(const dbm_link *link, direction way) {
    const dbm_model *model = link->model;
    const dbm_layer *layer = &model->layers[link->level];
    const size_t units = dbm_units(model, link->level);
    const size_t first_label = (link->lower_words - 1) * WORD_BITS;
    float *weights = layer->weights;
    for (size_t unit = 0; unit < units; unit++) {
        const dbm_field field = dbm_field_of(model, link->level, unit);
        for (size_t row = 0; row < field.rows; row++, weights += field.length)
            copy_run(link, way, unit, field.first + row * field.stride, field.length, weights);
        if (link->classes)
            copy_run(link, way, unit, first_label, link->classes,
                     model->label_weights + unit * link->classes);
    }
    copy_bias(way, link->up_bias, layer->up_bias, units);
    copy_bias(way, link->down_bias, layer[-1].down_bias, dbm_units(model, link->level - 1));
    copy_bias(way, link->down_bias + first_label, model->label_bias, link->classes);
}

static float *create_bias(arena *owner, size_t words) {
    float *bias = ARENA_NEW(owner, float, (WORD_BITS * words));
    for (size_t i = 0; bias && i < words * WORD_BITS; i++)
        bias[i] = DBM_NEVER_ON;
    return bias;
}

heed_status dbm_link_create(arena *owner, const kernel_set *kernels, const dbm_model *model,
                            size_t level, dbm_link *link, heed_error *error) {
    const size_t classes = level == model->depth ? model->classes : 0;
    const size_t upper_words = words_for(dbm_units(model, level));
    const size_t lower_words = words_for(dbm_units(model, level - 1)) + words_for(classes);
    *link = (dbm_link){model,
                       level,
                       upper_words,
                       lower_words,
                       classes,
                       .up = ARENA_NEW(owner, band, upper_words),
                       .down = ARENA_NEW(owner, band, lower_words),
                       .up_bias = create_bias(owner, upper_words),
                       .down_bias = create_bias(owner, lower_words)};
    TRY(arena_check(owner, error));
    find_bands(link);
    link->weight_count = bands_allocate(owner, link->up, upper_words);
    bands_allocate(owner, link->down, lower_words);
    link->links = ARENA_NEW(owner, uint64_t, link->weight_count / WORD_BITS);
    TRY(arena_check(owner, error));

    copy_parameters(link, TO_LINK);
    for (size_t upper = 0; upper < upper_words; upper++)
        for (size_t lower = link->up[upper].first; lower < link->up[upper].end; lower++)
            bands_transpose_block(kernels, link->up, upper, lower, link->down);
    return HEED_OK;
}

void dbm_link_store(const dbm_link *link) {
    copy_parameters(link, TO_MODEL);
}

/* Gradients are bounded, so a run that diverges may take long to overflow. But it soon passes this
 * bound, far beyond where every unit is saturated. */
static bool is_bounded(const float *values, size_t count) {
    bool bounded = true;
    for (size_t i = 0; i < count; i++)
        bounded &= fabsf(values[i]) < 1e4f;
    return bounded;
}

bool dbm_link_is_bounded(const dbm_link *link) {
    return is_bounded(link->up[0].weights, link->weight_count) &&
           is_bounded(link->up_bias, dbm_units(link->model, link->level)) &&
           is_bounded(link->down_bias, dbm_units(link->model, link->level - 1));
}

void dbm_link_up(const kernel_set *kernels, const dbm_link *link, const index_lists *lower,
                 size_t word, word_rows out) {
    kernels->vector->binary_multiply(lower, link->up[word],
                                     (word_rows){link->up_bias + word * WORD_BITS, 0}, out);
}

void dbm_link_down(const kernel_set *kernels, const dbm_link *link, const index_lists *upper,
                   size_t word, word_rows out) {
    kernels->vector->binary_multiply(upper, link->down[word],
                                     (word_rows){link->down_bias + word * WORD_BITS, 0}, out);
}
