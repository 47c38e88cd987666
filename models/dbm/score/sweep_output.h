/* A sweep's table and curves. scores (values) are in the order of its values. */
#ifndef HEED_MODELS_DBM_SCORE_SWEEP_OUTPUT_H
#define HEED_MODELS_DBM_SCORE_SWEEP_OUTPUT_H

#include <heed/dbm.h>

heed_status dbm_sweep_write_table(const heed_dbm_sweep *sweep, const heed_dbm_scores *scores,
                                  const char *path, heed_error *error);

/* Writes STEM.svg and STEM.pdf. */
heed_status dbm_sweep_draw(const heed_dbm_sweep *sweep, const heed_dbm_scores *scores,
                           const char *stem, heed_error *error);

#endif
