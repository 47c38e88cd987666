/* Trains a Deep Boltzmann Machine on single shapes, and lets it settle on scenes of several.
 *
 *   cc dbm.c $(pkg-config --cflags --libs heed) -o dbm
 *   ./dbm */
#include <heed/dbm.h>

#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const heed_runtime runtime = {0};
    heed_error error;

    heed_dbm_training training = heed_dbm_training_defaults("shapes", HEED_DBM_RRF);
    training.out = "rrf.safetensors";
    training.recipe.epochs = 3;

    heed_dbm_trial trial = heed_dbm_trial_defaults(training.out, "multi-shapes");
    trial.data.count = 500;
    trial.attention = (heed_dbm_attention){.zetas = {1, 2}, .zeta_count = 2};

    heed_dbm_scores scores;
    if (heed_dbm_train(&training, &runtime, &error) != HEED_OK ||
        heed_dbm_evaluate(&trial, &scores, &runtime, &error) != HEED_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    for (const heed_dbm_score *score = scores.at; score < scores.at + scores.count; score++)
        printf("after %2zu cycles: class error %.3f\n", score->cycles, score->class_error.mean);
    return EXIT_SUCCESS;
}
