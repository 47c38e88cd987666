#include "models/dbm/infer/readout.h"

#include <string.h>

/* Packs weights (rows, columns). The rows that pad a layer to whole words stay zero. */
static heed_status pack(arena *owner, const kernel_set *kernels, const float *weights, size_t rows,
                        size_t columns, panel_matrix *packed, heed_error *error) {
    *packed = panels_create(owner, round_up(rows, WORD_BITS), columns, kernels->tile_columns);
    TRY(arena_check(owner, error));
    for (size_t row = 0; row < rows; row++)
        for (size_t left = 0; left < columns; left += packed->width)
            memcpy(panels_at(packed, row, left), weights + row * columns + left,
                   min_size(packed->width, columns - left) * sizeof *weights);
    return HEED_OK;
}

heed_status dbm_decoder_create(arena *owner, const dbm_network *network, dbm_decoder *decoder,
                               heed_error *error) {
    const dbm_model *model = network->model;
    decoder->network = network;
    for (size_t level = 1; level < model->depth; level++) {
        SCOPED_ARENA(scratch);
        const size_t rows = dbm_units(model, level), columns = dbm_units(model, level - 1);
        float *dense = ARENA_NEW(&scratch, float, (rows * columns));
        TRY(arena_check(&scratch, error));
        dbm_expand_weights(model, level, dense);
        TRY(pack(owner, &network->kernels, dense, rows, columns, &decoder->down[level], error));
    }
    return pack(owner, &network->kernels, model->label_weights, dbm_units(model, model->depth),
                model->classes, &decoder->labels, error);
}

dbm_readout dbm_readout_create(arena *owner, const dbm_decoder *decoder, size_t room) {
    const kernel_set *kernels = &decoder->network->kernels;
    const dbm_model *model = decoder->network->model;
    size_t widest = 0;
    for (size_t level = 0; level <= model->depth; level++)
        widest = max_size(widest, round_up(dbm_units(model, level), WORD_BITS));
    const size_t stride = widest + LINE_FLOATS; /* keeps the rows out of one cache set */
    return (dbm_readout){
        decoder,
        {ARENA_NEW(owner, float, round_up(room, kernels->tile_rows) * stride), .stride = stride},
        ARENA_NEW(owner, float, dense_scratch_size(kernels, room, widest))};
}

static dense_rows rows_for(const dbm_readout *readout, const dbm_chains *chains) {
    return (dense_rows){readout->values.data, chains->states[0].rows, readout->values.stride};
}

static word_rows word_of(dense_rows values, size_t word) {
    return (word_rows){values.data + word * WORD_BITS, values.stride};
}

/* `bias` may be NULL. */
static void activate(const kernel_set *kernels, dense_rows values, const float *bias,
                     size_t words) {
    for (size_t row = 0; row < values.count; row++) {
        float *inputs = values.data + row * values.stride;
        if (bias)
            kernels->vector->add_suppressed(inputs, bias, 1, words * WORD_BITS, inputs);
        kernels->vector->sigmoid(inputs, words * WORD_BITS);
    }
}

dense_rows dbm_project(const dbm_readout *readout, const dbm_chains *chains, size_t level) {
    const dbm_network *network = chains->network;
    const kernel_set *kernels = &network->kernels;
    const dense_rows values = rows_for(readout, chains);
    const size_t words = words_for(dbm_units(network->model, level - 1));
    for (size_t word = 0; word < words; word++)
        dbm_link_down(kernels, &network->links[level], &chains->lists[level], word,
                      word_of(values, word));
    activate(kernels, values, NULL, words);
    while (--level > 0) {
        const dbm_link *link = &network->links[level];
        dense_multiply(kernels, values, &readout->decoder->down[level], values, readout->scratch);
        activate(kernels, values, link->down_bias, link->lower_words);
    }
    return values;
}

void dbm_classify(const dbm_readout *readout, const dbm_chains *chains, uint8_t *labels) {
    const kernel_set *kernels = &chains->network->kernels;
    const dbm_model *model = chains->network->model;
    const dense_rows values = rows_for(readout, chains);
    const size_t words = chains->states[model->depth].words;
    for (size_t word = 0; word < words; word++)
        dbm_chains_bottom_up(chains, model->depth, word, word_of(values, word));
    activate(kernels, values, NULL, words);
    dense_multiply(kernels, values, &readout->decoder->labels, values, readout->scratch);
    for (size_t row = 0; row < values.count; row++) {
        const float *inputs = values.data + row * values.stride, *bias = model->label_bias;
        labels[row] = 0;
        for (size_t label = 1; label < model->classes; label++)
            if (inputs[label] + bias[label] > inputs[labels[row]] + bias[labels[row]])
                labels[row] = (uint8_t)label;
    }
}
