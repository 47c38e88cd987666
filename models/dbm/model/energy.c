#include "models/dbm/model/energy.h"

/* sums (chains) += factor · Σ state · term, over one word of a layer, for terms (chains, 64). */
static void add_products(const dbm_chains *chains, size_t level, size_t word, word_rows terms,
                         double factor, double *sums) {
    const index_lists *lists = &chains->lists[level];
    for (size_t row = 0; row < lists->rows; row++) {
        const uint32_t *starts = lists->starts + row * lists->words + word;
        const float *own = terms.data + row * terms.stride;
        float sum = 0;
        for (size_t i = starts[0]; i < starts[1]; i++)
            sum += (lists->factors ? lists->factors[i] : 1) * own[lists->columns[i] % WORD_BITS];
        sums[row] += factor * sum;
    }
}

/* The bottom-up inputs hold every weight once, and the upward biases. */
void dbm_add_energies(const dbm_chains *chains, double factor, double *sums) {
    const word_rows inputs = {chains->total, WORD_BITS};
    for (size_t level = 1; level <= chains->network->model->depth; level++) {
        const dbm_link *link = &chains->network->links[level];
        for (size_t word = 0; word < link->upper_words; word++) {
            dbm_chains_bottom_up(chains, level, word, inputs);
            add_products(chains, level, word, inputs, -factor, sums);
        }
        for (size_t word = 0; word < link->lower_words; word++)
            add_products(chains, level - 1, word,
                         (word_rows){link->down_bias + word * WORD_BITS, 0}, -factor, sums);
    }
}
