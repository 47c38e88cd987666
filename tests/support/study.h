/* Caches for the tests of the gain study, made straight from features. */
#ifndef HEED_TESTS_SUPPORT_STUDY_H
#define HEED_TESTS_SUPPORT_STUDY_H

#include "io/cache/cache.h"
#include "tests/support/support.h"

/* VGG16's features at its last place. */
enum { FEATURE_COUNT = 7 * 7 * 512 };
#define FEATURE_SHAPE SHAPE(7, 7, 512)

/* As tests/reference/toy.py has them. */
enum { TOY_FEATURES = 7 * 7 * 512, TOY_CLASSES = 10, TOY_SET_SIZE = 3, TOY_EPOCHS = 4 };
#define TOY_SHAPE SHAPE(7, 7, 512)
#define TOY_PROTOCOL "--epochs 4 --lr 0.4 --holdout 0.25"

static inline size_t toy_label(size_t member) {
    return 97 * member + 3;
}

/* Writes a scratch cache, as if vgg16 had made these features (count, 7, 7, 512). */
const char *make_cache(const char *name, const float *features, const float *labels, size_t count);

/* The scratch cache "train" or "val" of the toy study. */
const char *toy_cache(const char *role);

/* The first `count` toy classes, as a cell of a sets file. */
const char *toy_ids(size_t count);

feature_cache open_cache(const char *path);

/* Inverts one bit of a file. */
void flip_bit(const char *path, long offset);

#endif
