/* Gain attention: design task sets, train a gain for each, and score the gains.
 *
 * All three work in a run folder. Each skips what is finished there, and gives HEED_CONFLICT rather
 * than overwrite results made with other settings. In the options, `model` says where the caches'
 * weights file is now, and is needed only if it has moved.
 *
 * The calls keep none of the caller's pointers, and only heed_read_results gives anything to free.
 * What a call fills is the caller's, and means nothing after a failure. Any may run at once, from
 * different threads; but two that write to one folder give HEED_CONFLICT. The lists of names are
 * static and read-only. */
#ifndef HEED_GAIN_H
#define HEED_GAIN_H

#include <heed/runtime.h>

#include <stdint.h>

HEED_BEGIN_C

typedef enum { HEED_DIFFICULTY, HEED_SIZE, HEED_SIMILARITY, HEED_PROPERTY_COUNT } heed_property;

/* "difficulty", "size" and "similarity", which also name the groups that vary them. */
extern const char *const heed_property_names[HEED_PROPERTY_COUNT];

enum { HEED_NAME_SIZE = 128 }; /* of a set's or a group's name, with its NUL */

/* A group for each property, with the other two held; or one group that varies all three. */
typedef enum { HEED_SEPARATE = 0, HEED_COVARYING } heed_design_kind;

/* "separate", "covarying", and then NULL. */
extern const char *const heed_design_names[];

/* How gains are optimised. The automatic choice is the paper's if a rate is given, and else the
 * converged protocol, which finds its own step sizes. */
typedef enum { HEED_AUTO_PROTOCOL = 0, HEED_CONVERGED, HEED_PAPER } heed_protocol_kind;

/* "auto", "converged", "paper", and then NULL. */
extern const char *const heed_protocol_names[];

/* The outputs that compete in the loss and the scores: those of the classes that have images, or
 * all of the network's. The automatic choice is all under the paper's protocol, and else present.
 */
typedef enum { HEED_AUTO_ANSWERS = 0, HEED_PRESENT_ANSWERS, HEED_ALL_ANSWERS } heed_answers;

/* "auto", "present", "all", and then NULL. */
extern const char *const heed_answers_names[];

typedef struct {
    const char *train, *val; /* feature caches */
    const char *out;         /* the run */
    const char *const *sets; /* (sets_count): files of task sets, to take instead of searching */
    size_t sets_count;
    const char *model;
    uint64_t seed;
    heed_design_kind kind;
    heed_protocol_kind protocol; /* the paper's measures difficulty on `val`, and else on `train` */
    heed_answers answers;
    bool allow_chance; /* go on even if the base network's accuracy is under 2% */
} heed_design_options;

/* What the sets of one group span. */
typedef struct {
    size_t sets;
    double lowest[HEED_PROPERTY_COUNT], highest[HEED_PROPERTY_COUNT];
} heed_group_range;

/* A group for each property, and then all other sets, such as the covarying ones. */
enum { HEED_GROUP_COUNT = HEED_PROPERTY_COUNT + 1 };

/* Writes classes.csv, similarity.npy (classes, classes) float32 and sets.csv, for the classes that
 * both caches have. Fills `ranges`, in which a group without sets has NaN. */
heed_status heed_design(const heed_design_options *options,
                        heed_group_range ranges[HEED_GROUP_COUNT], const heed_runtime *runtime,
                        heed_error *error);

/* One gain for each feature, for each channel, or for each position. */
typedef enum { HEED_GAIN_FULL = 0, HEED_GAIN_CHANNEL, HEED_GAIN_POSITION } heed_gain_shape;

/* "full", "channel", "position", and then NULL. */
extern const char *const heed_gain_shape_names[];

typedef struct {
    size_t epochs;  /* at most */
    size_t batch;   /* at most */
    double lr;      /* for the paper's Adam; 0 gives no rate, and then the paper's is 3e-4 */
    double holdout; /* each class's share that decides when to stop; 0 runs all the epochs */
    uint64_t seed;
    heed_gain_shape shape;
    double intensity; /* the set's share of the loss; the other classes have the rest. 0 means 1 */
    heed_protocol_kind kind;
    heed_answers answers;
} heed_protocol;

/* The converged protocol, for at most 300 epochs in batches of at most 256, with a tenth held out,
 * and a full gain that is trained on its set alone. */
heed_protocol heed_default_protocol(void);

/* What to train beside the sets' gains: one gain on all classes alike, which tells attention from
 * plain fine-tuning; and for each set an offset on its logits, which shifts the prior alone. */
typedef enum {
    HEED_NO_BASELINES = 0,
    HEED_ALL_CLASSES_BASELINE = 1,
    HEED_OFFSET_BASELINE = 2,
    HEED_BOTH_BASELINES = 3,
} heed_baselines;

/* "none", "all-classes", "offset", "both", and then NULL. */
extern const char *const heed_baselines_names[];

typedef struct {
    const char *train;       /* a feature cache */
    const char *const *sets; /* (sets_count): files of task sets, heed's or the authors' */
    size_t sets_count;
    const char *out; /* the run */
    const char *model;
    heed_protocol protocol; /* start from heed_default_protocol */
    heed_baselines baselines;
} heed_train_options;

/* Adds the sets to the run's sets.csv, and writes gains/SET.npy and curves/SET.csv for each. A gain
 * is float32: (side, side, channels) as the cache's features are, or (1, 1, channels), or (side,
 * side, 1). An interrupted set resumes from at most half a minute before, with the same result.
 * Under ranks (heed/ranks.h), all of them share the work, here and in heed_evaluate. */
heed_status heed_train(const heed_train_options *options, const heed_runtime *runtime,
                       heed_error *error);

typedef struct {
    const char *run;
    const char *val; /* a feature cache */
    const char *out; /* for the results; NULL for the run itself */
    const char *model;
    heed_answers answers; /* by default, those that each gain was trained with */
} heed_evaluate_options;

/* Scores every set of the run, with any baselines, and writes results.csv (a row for each set) and
 * class-results.csv (one for each set and class). Earlier tables for other gains move aside. After
 * an interruption, the gains that had been scored are not scored again. Images that are in the
 * training cache too are left out, and more than 5% of them is an error. */
heed_status heed_evaluate(const heed_evaluate_options *options, const heed_runtime *runtime,
                          heed_error *error);

typedef enum { HEED_IN_SET, HEED_OUT_OF_SET, HEED_TEST_COUNT } heed_test;

/* The network without a gain, with the set's, and as each baseline has it. */
typedef enum {
    HEED_BASE,
    HEED_ATTENDED,
    HEED_ALL_CLASSES,
    HEED_OFFSET,
    HEED_NETWORK_COUNT
} heed_network;

/* Rates are means over classes. A hit or a false alarm is a top answer in the set, for an image
 * from inside it or from outside. */
typedef enum {
    HEED_ACCURACY_IN,
    HEED_ACCURACY_OUT,
    HEED_TOP5_IN,
    HEED_TOP5_OUT,
    HEED_HIT_RATE,
    HEED_FALSE_ALARM_RATE,
    HEED_D_PRIME,
    HEED_CRITERION,
    HEED_MEASURE_COUNT,
} heed_measure;

/* The settings that a sweep can vary. */
typedef enum { HEED_PLACE, HEED_SHAPE, HEED_INTENSITY, HEED_SEED, HEED_AXIS_COUNT } heed_axis;

/* Their values in one cell of its grid, as text. */
typedef struct {
    char values[HEED_AXIS_COUNT][32];
} heed_cell;

/* The attended accuracy less the base one, from their answers to the same images. */
typedef struct {
    double gained, lost; /* images that only the attended network gets right, or only the base */
    double low, high;    /* the change's paired 95% interval */
    double p;            /* McNemar's exact test */
} heed_paired_change;

/* A row of results.csv, or of a sweep's sweep.csv. NaN stands for an empty cell, such as the
 * similarity of a single class. */
typedef struct {
    char set[HEED_NAME_SIZE], group[HEED_NAME_SIZE];
    double properties[HEED_PROPERTY_COUNT];
    double base[HEED_TEST_COUNT], accuracy[HEED_TEST_COUNT]; /* means over classes */
    double epochs;
    double trials[HEED_TEST_COUNT]; /* the images behind each accuracy; see docs/formats.md */
    double measures[HEED_NETWORK_COUNT][HEED_MEASURE_COUNT]; /* `base` and `accuracy` among them */
    double offset;  /* the offset baseline's, on the logits */
    heed_cell cell; /* empty outside a sweep */
    heed_paired_change changes[HEED_TEST_COUNT];
    double converged, all_classes_converged;  /* 1, or 0 if training ended before its stop rule */
    double d_prime_bound[HEED_NETWORK_COUNT]; /* 1 if d′ comes from a rate of 0 or 1, or else 0 */
    double left_out; /* validation images that were trained on, and so are not scored */
} heed_result;

/* Reads a results.csv or a sweep.csv. On success *results has *count rows, in the file's order, and
 * the caller releases it with free(). */
heed_status heed_read_results(const char *path, heed_result **results, size_t *count,
                              heed_error *error);

HEED_END_C

#endif
