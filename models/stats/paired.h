/* The change between two rates of success that are measured on the same trials. Only the trials on
 * which they disagree tell anything. */
#ifndef HEED_MODELS_STATS_PAIRED_H
#define HEED_MODELS_STATS_PAIRED_H

#include "models/stats/statistics.h"

/* Tango's 95% score interval for gained − lost, which are shares of the trials. */
interval paired_interval(double gained, double lost, double trials);

/* McNemar's exact two-sided test, from the numbers of trials gained and lost. */
double mcnemar_p(double gained, double lost);

#endif
