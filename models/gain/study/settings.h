/* A study's settings file, as the options of its stages. */
#ifndef HEED_MODELS_GAIN_STUDY_SETTINGS_H
#define HEED_MODELS_GAIN_STUDY_SETTINGS_H

#include "models/gain/study/grid.h"

/* Relative paths start from the file's folder, and patterns are expanded. A named data set is
 * fetched. Everything that can be checked without work is checked here. */
heed_status study_read(arena *owner, const char *path, const heed_runtime *runtime,
                       gain_study *study, heed_error *error);

#endif
