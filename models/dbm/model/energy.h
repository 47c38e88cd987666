/* The machine's energy. In mean field it is the mean energy. */
#ifndef HEED_MODELS_DBM_MODEL_ENERGY_H
#define HEED_MODELS_DBM_MODEL_ENERGY_H

#include "models/dbm/infer/chains.h"

/* sums (chains) += factor · the energy of the present states. */
void dbm_add_energies(const dbm_chains *chains, double factor, double *sums);

#endif
