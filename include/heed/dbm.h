/* The Deep Boltzmann Machine of Reichert, Seriès and Storkey (2011): a model of object-based
 * attention. docs/dbm.md defines the method and the files.
 *
 * Start each options struct from its function of defaults. Results depend on the seeds and the
 * instruction set, never on the number of threads.
 *
 * The caller owns every struct, string and stream. A call borrows them until it returns, and hands
 * back nothing to free. A function of defaults keeps the strings that it is given, by pointer, in
 * its result. Arrays lie within their structs, beside their counts; docs/dbm.md and
 * docs/dbm-beyond.md give the shapes in files. Calls may run at once on different threads, each
 * with its own results and error, and may read the same model. Calls that run at once need
 * different outputs. */
#ifndef HEED_DBM_H
#define HEED_DBM_H

#include <heed/runtime.h>

#include <stdint.h>
#include <stdio.h>

HEED_BEGIN_C

enum { HEED_DBM_MAX_LAYERS = 16, HEED_DBM_MAX_CHECKPOINTS = 16 };

/* Stands for a number that follows from the data set or the model. */
#define HEED_DBM_AUTO SIZE_MAX

/* Draws of different splits are independent. MNIST's validation split is the last 10,000 of its
 * training digits. */
typedef enum { HEED_DBM_TEST, HEED_DBM_VALIDATION, HEED_DBM_TRAIN } heed_dbm_split;

typedef struct {
    /* shapes, multi-shapes, shapes-clutter, mnist, mnist-sampled or mnist-clutter; or else the path
     * of binary images (NPY), of grey images (IDX), or of a folder that heed_dbm_write_data wrote.
     */
    const char *source;
    const char *labels; /* NPY or IDX, for a file of images; may be NULL */
    const char *mnist;  /* a folder of MNIST's four IDX files; NULL to fetch them */
    heed_dbm_split split;
    size_t count;   /* AUTO: 60,000 to train on and 10,000 otherwise, or all of a file */
    size_t side;    /* of generated shapes' images; AUTO: the model's, or 20 */
    size_t clutter; /* patches in each image of a cluttered set; AUTO: the study's */
    uint64_t seed;
} heed_dbm_data;

heed_dbm_data heed_dbm_data_defaults(const char *source, heed_dbm_split split);

/* Writes images.npy, objects.npy, labels.npy and centres.npy. */
heed_status heed_dbm_write_data(const heed_dbm_data *data, const char *folder,
                                const heed_runtime *runtime, heed_error *error);

typedef enum { HEED_DBM_PLAIN, HEED_DBM_PLAIN_2, HEED_DBM_RRF } heed_dbm_architecture;

typedef enum { HEED_DBM_CD, HEED_DBM_PERSISTENT } heed_dbm_method;

/* How each layer is trained. */
typedef struct {
    heed_dbm_method method;
    size_t steps; /* of Gibbs sampling in each update: the k of CD-k */
    size_t epochs, batch;
    double rate, final_share; /* the rate falls in a line, to this share of it in the last epoch */
    double momentum, decay;
    double initial_bias, spread; /* weights start uniform within ±spread */
    double lasso;                /* L1 decay, on the first layer's weights only */
    uint64_t seed;
} heed_dbm_recipe;

/* Hidden layers, from the bottom. A layer with a field is a square grid, and its size is the
 * grid's side. A layer whose field is 0 sees all of the one below, and its size is its units. */
typedef struct {
    size_t depth;
    size_t sizes[HEED_DBM_MAX_LAYERS], fields[HEED_DBM_MAX_LAYERS];
} heed_dbm_layers;

/* How all layers are trained together, after the greedy stage. */
typedef struct {
    size_t epochs; /* 0 for no joint training */
    size_t batch;  /* examples in an update, and persistent chains */
    size_t cycles; /* of mean field, on each example */
    size_t steps;  /* cycles of Gibbs sampling that the chains take in each update */
    double rate, final_share, decay; /* as in heed_dbm_recipe */
} heed_dbm_joint;

typedef struct {
    heed_dbm_data data;
    heed_dbm_layers layers;
    heed_dbm_recipe recipe;
    const char *out;
    heed_dbm_joint joint;
    /* NULL, or the model that the same settings made without joint training. It saves repeating the
     * greedy stage, and changes no bit of the result. */
    const char *from;
    bool unlabelled; /* leaves out the label units, though the data has labels */
} heed_dbm_training;

/* The paper's layers and the study's recipe: those for MNIST if `source` names it, and otherwise
 * those for shapes. An unknown `layout` gives no layers, which heed_dbm_train refuses. */
heed_dbm_training heed_dbm_training_defaults(const char *source, heed_dbm_architecture layout);

/* Trains layer by layer and then jointly, and writes the model, with its learning curve beside it.
 * An unfinished run resumes, a finished one is skipped, and a model made with other settings is
 * refused. */
heed_status heed_dbm_train(const heed_dbm_training *training, const heed_runtime *runtime,
                           heed_error *error);

/* A zeroed struct means no attention mechanism. */
typedef struct {
    /* ζ for the first `zeta_count` hidden layers, which lie below the top one. The rest have 1. */
    double zetas[HEED_DBM_MAX_LAYERS];
    size_t zeta_count;
    /* A spotlight on each image's first object, if the strength is above 0. */
    double spotlight_strength, spotlight_radius; /* s, and σ in pixels */
} heed_dbm_attention;

/* The spotlight that the study of shapes settles on. */
#define HEED_DBM_SPOTLIGHT_STRENGTH 16.0
#define HEED_DBM_SPOTLIGHT_RADIUS 12.0

/* A unit's state is either drawn, or is its probability of being on. */
typedef enum { HEED_DBM_GIBBS, HEED_DBM_MEAN_FIELD } heed_dbm_inference;

extern const char *const heed_dbm_inference_names[]; /* ends with NULL */

/* A run of the model on clamped images, and the cycles at which to look. 0 is the sweep. */
typedef struct {
    const char *model;
    heed_dbm_data data;
    heed_dbm_attention attention;
    size_t cycles[HEED_DBM_MAX_CHECKPOINTS], cycle_count; /* ascending */
    uint64_t seed;
    heed_dbm_inference inference;
} heed_dbm_trial;

/* The test split, at 0, 10 and 50 cycles of Gibbs sampling, with no attention mechanism. */
heed_dbm_trial heed_dbm_trial_defaults(const char *model, const char *source);

/* A mean over images, with its 95% interval. */
typedef struct {
    double mean, low, high;
} heed_dbm_estimate;

typedef struct {
    size_t cycles, images;
    heed_dbm_estimate class_error;          /* NaN if the model or the data has no labels */
    heed_dbm_estimate reconstruction_error; /* squared, and averaged over the pixels */
    heed_dbm_estimate activity;             /* the share of hidden units that are on */
} heed_dbm_score;

typedef struct {
    const char *data;      /* the trial's source, by pointer */
    char model[32];        /* plain or rrf, with -N for a depth other than three */
    const char *attention; /* none, suppression or spotlight; static */
    size_t count;
    heed_dbm_score at[HEED_DBM_MAX_CHECKPOINTS];
} heed_dbm_scores;

heed_status heed_dbm_evaluate(const heed_dbm_trial *trial, heed_dbm_scores *scores,
                              const heed_runtime *runtime, heed_error *error);

/* Writes a header, and a row of CSV for each score. The caller checks the stream. */
void heed_dbm_write_scores(FILE *stream, const heed_dbm_scores *scores, size_t count);

typedef enum { HEED_DBM_OVER_ZETA, HEED_DBM_OVER_CLUTTER } heed_dbm_axis;

extern const char *const heed_dbm_axis_names[]; /* ends with NULL */

enum { HEED_DBM_MAX_SWEEP_VALUES = 64 };

/* One trial for each value of a setting. */
typedef struct {
    heed_dbm_trial trial;
    heed_dbm_axis axis;
    double values[HEED_DBM_MAX_SWEEP_VALUES]; /* ascending */
    size_t value_count;                       /* 0 for the study's values */
    size_t layer; /* whose ζ varies, while the others keep the trial's; 0 for all below the top */
} heed_dbm_sweep;

/* Writes sweep.csv, and its curves as sweep.svg and sweep.pdf. Skips what is done, and refuses a
 * folder that other settings made. */
heed_status heed_dbm_write_sweep(const heed_dbm_sweep *sweep, const char *folder,
                                 const heed_runtime *runtime, heed_error *error);

/* Writes each hidden layer's states at the trial's cycles, or at every cycle up to its last, as
 * states/layerK.npy (cycles, images, …). The files of heed_dbm_write_data go beside them, and
 * folders are skipped or refused alike. */
heed_status heed_dbm_write_states(const heed_dbm_trial *trial, bool every_cycle, const char *folder,
                                  const heed_runtime *runtime, heed_error *error);

typedef struct {
    heed_dbm_trial trial; /* by mean field, with no attention mechanism; its last cycle counts */
    size_t runs, steps;   /* of annealing: independent chains, and the temperatures of each */
} heed_dbm_annealing;

heed_dbm_annealing heed_dbm_annealing_defaults(const char *model, const char *source);

/* In nats. */
typedef struct {
    heed_dbm_estimate log_z;
    double effective_runs; /* how many runs of equal weight the estimate is worth */
    /* The mean over images of a lower bound on log p(image), given log Z. Any label is summed out.
     * The interval covers the doubt about both log Z and that mean. */
    heed_dbm_estimate bound;
    size_t images;
} heed_dbm_likelihood;

/* Estimates log Z by annealed importance sampling, and bounds the images' log-probability. */
heed_status heed_dbm_anneal(const heed_dbm_annealing *annealing, heed_dbm_likelihood *likelihood,
                            const heed_runtime *runtime, heed_error *error);

/* Writes a header and one row of CSV. The caller checks the stream. */
void heed_dbm_write_likelihood(FILE *stream, const heed_dbm_likelihood *likelihood);

enum { HEED_DBM_MAX_TILES = 4096 };

/* Draws each layer's projection at each of the trial's cycles, a row for each image, as PNG. */
heed_status heed_dbm_show(const heed_dbm_trial *trial, const char *out, const heed_runtime *runtime,
                          heed_error *error);

/* The same as a GIF, with a frame for every cycle up to the trial's last. */
heed_status heed_dbm_animate(const heed_dbm_trial *trial, const char *out,
                             const heed_runtime *runtime, heed_error *error);

typedef struct {
    const char *model;
    size_t chains, samples; /* the picture's rows and columns */
    size_t gap;             /* cycles before each sample */
    bool joint;             /* whether all layers take part, or the top two alone */
    uint64_t seed;
} heed_dbm_sampling;

heed_dbm_sampling heed_dbm_sampling_defaults(const char *model);

/* Runs chains from noise, with no image clamped, and draws their projections as PNG. Greedy
 * training fits the top two layers to the data, not the whole machine, which left to itself falls
 * silent. */
heed_status heed_dbm_sample(const heed_dbm_sampling *sampling, const char *out,
                            const heed_runtime *runtime, heed_error *error);

/* Draws the receptive fields of up to `count` evenly spaced units of a hidden layer, as PNG. Above
 * layer 1 they are the products of the weights down to the image. */
heed_status heed_dbm_filters(const char *model, size_t layer, size_t count, const char *out,
                             const heed_runtime *runtime, heed_error *error);

typedef enum { HEED_DBM_SHAPES, HEED_DBM_MNIST } heed_dbm_subject;

enum { HEED_DBM_MAX_SEEDS = 32 };

typedef struct {
    heed_dbm_subject subject;
    const char *out;   /* a folder */
    const char *mnist; /* as in heed_dbm_data */
    size_t epochs;     /* for each layer of each model; AUTO: those of its default recipe */
    uint64_t seed;     /* the first replication's; the others count up from it */
    size_t seeds;      /* replications */
    size_t training_count, validation_count, test_count; /* images for each seed */
    bool main_only;      /* leaves out depth, initial biases, and the amount of clutter */
    size_t joint_epochs; /* for each model, after its greedy stage */
    heed_dbm_inference inference;
} heed_dbm_study;

heed_dbm_study heed_dbm_study_defaults(heed_dbm_subject subject, const char *out);

/* The study of shapes in small: a few seconds' work. */
heed_dbm_study heed_dbm_study_demo(const char *out);

/* Runs the paper's experiments, and writes models, scores.csv, figures and report.html. Skips what
 * is done, and refuses a folder that other settings made. */
heed_status heed_dbm_run_study(const heed_dbm_study *study, const heed_runtime *runtime,
                               heed_error *error);

HEED_END_C

#endif
