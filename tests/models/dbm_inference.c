/* The sampler and the projection, against tests/reference/dbm.py. */
#include "models/dbm/model/machine.h"
#include "tests/support/support.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { CHAINS = 250, SMALL_IMAGE = 0xB };

static const heed_dbm_attention NO_ATTENTION = {0};

static dbm_machine *open_model(const char *name, heed_isa isa) {
    dbm_machine *machine;
    ASSERT_OK(dbm_machine_open(test_arena, answer(text_of("dbm/%s.safetensors", name)), 0,
                               &(heed_runtime){.isa = isa}, &machine, &test_error));
    return machine;
}

static dbm_chains create_chains(const dbm_machine *machine, const heed_dbm_attention *attention) {
    return dbm_chains_create(test_arena, &machine->network,
                             &(dbm_dynamics){.attention = *attention, .seed = 7}, CHAINS);
}

/* Every chain gets the same image, and any spotlight is on its first pixel. */
static void start(dbm_chains *chains, size_t block) {
    dbm_chains_select(chains, block * CHAINS, CHAINS);
    for (size_t row = 0; row < CHAINS; row++) {
        chains->states[0].masks[row] = SMALL_IMAGE;
        dbm_chains_aim(chains, row, (dbm_point){0, 0});
    }
    dbm_chains_sweep(chains, chains->network->model->depth);
}

/* The place of a chain's whole state in an array of (image, layer 1, …, top layer, label). */
static size_t state_index(const dbm_chains *chains, size_t row) {
    const dbm_model *model = chains->network->model;
    size_t index = 0;
    for (size_t level = chains->floor + chains->clamped; level <= model->depth; level++)
        index = index << dbm_units(model, level) | chains->states[level].masks[row];
    const uint64_t label = bits_word(&chains->states[model->depth - 1], 1)[row];
    return index * model->classes + (size_t)__builtin_ctzll(label);
}

/* Pearson's test, with the rare states in one cell. */
static void assert_fit(const double *counts, const float *exact, size_t states, double total) {
    double statistic = 0, cells = 0, rare_seen = 0, rare_expected = 1e-9;
    for (size_t i = 0; i < states; i++) {
        const double expected = total * exact[i];
        if (expected < 10) {
            rare_seen += counts[i], rare_expected += expected;
        } else {
            statistic += pow(counts[i] - expected, 2) / expected, cells++;
        }
    }
    statistic += pow(rare_seen - rare_expected, 2) / rare_expected;
    cr_assert(rare_expected < total / 10);
    cr_assert(gsl_cdf_chisq_Q(statistic, cells) > 1e-4, "χ² %g for %g cells", statistic, cells);
}

/* `mode` is "clamped", "free", or "top" for the top two layers alone. */
static void assert_exact(const char *name, const char *mode) {
    enum { SAMPLES = 400, GAP = 12 }; /* far enough apart to count as independent */
    size_t states;
    const float *exact = load_floats(answer(text_of("dbm/%s-%s.npy", name, mode)), &states);
    double *counts = NEW(double, states);
    dbm_chains chains = create_chains(open_model(name, HEED_ISA_BEST), &NO_ATTENTION);
    start(&chains, 0);
    if (strcmp(mode, "clamped") != 0)
        dbm_chains_release(&chains, strcmp(mode, "top") == 0 ? 2 : 0);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        dbm_chains_run(&chains, (sample + 3) * GAP);
        for (size_t row = 0; row < CHAINS; row++)
            counts[state_index(&chains, row)]++;
    }
    assert_fit(counts, exact, states, SAMPLES * CHAINS);
}

Test(dbm_inference, plain_chains_reach_the_exact_distribution) {
    assert_exact("plain", "clamped");
    assert_exact("plain", "free");
    assert_exact("plain", "top");
}

Test(dbm_inference, banded_chains_reach_the_exact_distribution) {
    assert_exact("banded", "clamped");
}

Test(dbm_inference, labels_are_sampled_beside_a_clamped_image) {
    assert_exact("shallow", "clamped");
    assert_exact("shallow", "free");
}

Test(dbm_inference, suppression_and_spotlight_follow_their_equations) {
    enum { BLOCKS = 400, UNITS = 4, STATES = 1 << UNITS };
    const float *exact = load_floats(answer("dbm/banded-attended.npy"), NULL);
    dbm_chains chains =
        create_chains(open_model("banded", HEED_ISA_BEST), &(heed_dbm_attention){{3}, 1, 2, 1});
    double seen[STATES] = {0}, on[STATES][UNITS] = {0};
    for (size_t block = 0; block < BLOCKS; block++) {
        uint64_t above[CHAINS];
        start(&chains, block);
        memcpy(above, chains.states[2].masks, sizeof above);
        dbm_chains_run(&chains, 1);
        for (size_t row = 0; row < CHAINS; row++) {
            seen[above[row]]++;
            for (size_t unit = 0; unit < UNITS; unit++)
                on[above[row]][unit] += bits_get(&chains.states[1], row, unit);
        }
    }
    for (size_t state = 0; state < STATES; state++)
        for (size_t unit = 0; unit < UNITS; unit++) {
            const double p = exact[state * UNITS + unit], expected = p * seen[state];
            cr_assert(fabs(on[state][unit] - expected) < 1 + 4.5 * sqrt(expected * (1 - p)));
        }
}

Test(dbm_inference, inputs_kept_through_changes_equal_fresh_sums) {
    enum {
        SIZE = CHAINS * WORD_BITS,
        EVEN_LAYER = 2
    }; /* sampled last, so its inputs are current */
    static const size_t CYCLES[] = {2, 64, 70};
    float *fresh = NEW(float, SIZE);
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t isa = every_kernel_set(sets); isa >= HEED_ISA_BASELINE; isa--) {
        dbm_chains chains = create_chains(open_model("wide-banded", (heed_isa)isa), &NO_ATTENTION);
        const dbm_network *network = chains.network;
        start(&chains, 0);
        dbm_chains_select(&chains, 0, 9);
        for (size_t i = 0; i < COUNT_OF(CYCLES); i++) {
            dbm_chains_run(&chains, CYCLES[i]);
            dbm_chains_bottom_up(&chains, EVEN_LAYER, 1, (word_rows){fresh, WORD_BITS});
            cr_assert(relative_error(chains.bottom_up[EVEN_LAYER].values + SIZE, fresh,
                                     9 * (size_t)WORD_BITS) < 1e-5);
            dbm_link_down(&network->kernels, &network->links[EVEN_LAYER + 1],
                          &chains.lists[EVEN_LAYER + 1], 1, (word_rows){fresh, WORD_BITS});
            cr_assert(relative_error(chains.top_down[EVEN_LAYER].values + SIZE, fresh,
                                     9 * (size_t)WORD_BITS) < 1e-5);
        }
    }
}

static bool end_alike(const char *name, const heed_dbm_attention *attention) {
    dbm_chains a = create_chains(open_model("wide-banded", HEED_ISA_BEST), &NO_ATTENTION);
    dbm_chains b = create_chains(open_model(name, HEED_ISA_BEST), attention);
    start(&a, 0), start(&b, 0);
    dbm_chains_run(&a, 5), dbm_chains_run(&b, 5);
    bool alike = true;
    for (size_t level = 1; level <= 3; level++)
        alike &= memcmp(a.states[level].masks, b.states[level].masks,
                        a.states[level].words * a.states[level].stride * sizeof(uint64_t)) == 0;
    return alike;
}

Test(dbm_inference, zeta_of_one_changes_no_bit) {
    cr_assert(end_alike("wide-banded", &(heed_dbm_attention){{1, 1}, 2}));
    cr_assert_not(end_alike("wide-banded", &(heed_dbm_attention){{1, 1.1}, 2}));
}

Test(dbm_inference, banded_layers_equal_masked_dense_ones_bit_for_bit) {
    cr_assert(end_alike("wide-dense", &NO_ATTENTION));
    cr_assert(open_model("wide-banded", HEED_ISA_BEST)->network.links[1].weight_count * 3 <
              open_model("wide-dense", HEED_ISA_BEST)->network.links[1].weight_count * 2);
}

Test(dbm_inference, projection_matches_pytorch_on_every_instruction_set) {
    enum { ROWS = 9, PIXELS = 400 };
    const float *expected = load_floats(answer("dbm/wide-projection.npy"), NULL);
    npy_array states;
    ASSERT_OK(npy_open(test_arena, answer("dbm/wide-states.npy"), &states, &test_error));
    kernel_set sets[HEED_ISA_AVX512];
    for (size_t isa = every_kernel_set(sets); isa >= HEED_ISA_BASELINE; isa--) {
        const dbm_machine *machine = open_model("wide-banded", (heed_isa)isa);
        dbm_chains chains = create_chains(machine, &NO_ATTENTION);
        const dbm_readout readout = dbm_readout_create(test_arena, &machine->decoder, ROWS);
        dbm_chains_select(&chains, 0, ROWS);
        bits_pack(&chains.states[3], states.data, states.shape.sizes[1]);
        lists_fill(&machine->network.kernels, &chains.lists[3], &chains.states[3]);
        const dense_rows images = dbm_project(&readout, &chains, 3);
        for (size_t row = 0; row < ROWS; row++)
            cr_assert(relative_error(images.data + row * images.stride, expected + row * PIXELS,
                                     PIXELS) < 1e-5);
    }
}
