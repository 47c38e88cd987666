#include "models/dbm/infer/draw.h"

#include "engine/core/random.h"

#include <math.h>
#include <string.h>

static random_stream open_word(dbm_draw draw, size_t word) {
    enum { WORDS = BINARY_MAX_COLUMNS / WORD_BITS };
    return random_open(draw.seed, draw.purpose,
                       (draw.time * DBM_LEVELS + draw.level) * WORDS + word);
}

void dbm_draw_units(const kernel_set *kernels, dbm_draw draw, float *inputs, size_t word,
                    const bit_matrix *states) {
    random_stream stream = open_word(draw, word);
    draw_source source = {.first_row = (uint32_t)draw.first_row};
    for (size_t i = 0; i < COUNT_OF(source.key); i++)
        source.key[i] = random_bits(&stream);
    kernels->vector->sigmoid_draw(inputs, states->rows, source, bits_word(states, word));
}

static size_t draw_softmax(float *inputs, size_t classes, double uniform) {
    float largest = inputs[0], total = 0, running[DBM_MAX_CLASSES];
    for (size_t i = 1; i < classes; i++)
        largest = inputs[i] > largest ? inputs[i] : largest;
    for (size_t i = 0; i < classes; i++)
        running[i] = total += inputs[i] = expf(inputs[i] - largest);
    for (size_t i = 0; i < classes; i++)
        inputs[i] /= total;
    memset(inputs + classes, 0, (WORD_BITS - classes) * sizeof *inputs);
    size_t label = 0;
    for (size_t i = 0; i + 1 < classes; i++)
        label += running[i] <= uniform * total;
    return label;
}

void dbm_draw_labels(dbm_draw draw, float *inputs, size_t classes, const bit_matrix *states) {
    random_stream stream = open_word(draw, states->words - 1);
    random_seek(&stream, (uint32_t)draw.first_row);
    uint64_t *labels = bits_word(states, states->words - 1);
    for (size_t row = 0; row < states->rows; row++)
        labels[row] =
            1ULL << draw_softmax(inputs + row * WORD_BITS, classes, random_between(&stream, 0, 1));
}
