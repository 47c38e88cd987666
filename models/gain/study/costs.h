/* The seconds that a study's stages would take on a cluster, from the steps that a probe timed.
 * Each includes loading the weights. */
#ifndef HEED_MODELS_GAIN_STUDY_COSTS_H
#define HEED_MODELS_GAIN_STUDY_COSTS_H

#include "models/gain/study/probe.h"

double cost_of_extraction(const machine_rates *rates, double images, cluster_size cluster);

/* Without the search for sets. */
double cost_of_design(const machine_rates *rates, double training_images, double validation_images,
                      cluster_size cluster);

/* examples[fit] is what it trains on in all its epochs. The fits start in that order. */
heed_status cost_of_training(const machine_rates *rates, const double *examples, size_t fits,
                             double holdout, cluster_size cluster, double *seconds,
                             heed_error *error);

double cost_of_evaluation(const machine_rates *rates, double gains, double images,
                          cluster_size cluster);

#endif
