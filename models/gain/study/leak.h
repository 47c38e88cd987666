/* Seeing from the paths alone, before any extraction, that validation images would be trained on.
 */
#ifndef HEED_MODELS_GAIN_STUDY_LEAK_H
#define HEED_MODELS_GAIN_STUDY_LEAK_H

#include "models/gain/study/grid.h"

/* Fails if too many of the validation files are training files, under any name or link. Copies show
 * only in the caches. `settings` is the file to blame. */
heed_status check_inputs_apart(const heed_extract_options data[DATA_ROLES], const char *settings,
                               heed_error *error);

#endif
