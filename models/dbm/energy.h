/* The machine's energy, and sums over a chain's states. In mean field they are expectations. */
#ifndef HEED_MODELS_DBM_ENERGY_H
#define HEED_MODELS_DBM_ENERGY_H

#include "models/dbm/chains.h"

/* sums (chains) += factor · Σ state · term, over one word of a layer, for terms (chains, 64). */
void dbm_add_products(const dbm_chains *chains, size_t level, size_t word, word_rows terms,
                      double factor, double *sums);

/* sums (chains) += factor · the energy of the present states. */
void dbm_add_energies(const dbm_chains *chains, double factor, double *sums);

#endif
