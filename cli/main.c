#include "cli/command.h"

#include <argp.h>
#include <locale.h>
#include <stdlib.h>

static const command COMMANDS[] = {
    {"demo", "Run both studies in small, on built-in data", demo_command, .shares_work = true},
    {"run", "Run the whole gain study from a settings file", run_command, .shares_work = true},
    {"extract", "Pass images through a network, into a cache", extract_command,
     .shares_work = true},
    {"design", "Find task sets that vary one property each", design_command, .shares_work = true},
    {"train", "Train a gain for each task set", train_command, .shares_work = true},
    {"evaluate", "Score a run's gains, in set and out of set", evaluate_command,
     .shares_work = true},
    {"report", "Make the statistics, the figure and a page", report_command},
    {"classify", "Give the top five classes of images", classify_command},
    {"info", "Say what a cache, model or run holds", info_command},
    {"export", "Write a cache as NPY files", export_command},
    {"fetch", "Download weights or a data set", fetch_command},
    {"dbm", "Train and study the Deep Boltzmann Machine", dbm_command},
    {0},
};

static void print_version(FILE *stream, struct argp_state *state) {
    (void)state;
    heed_kernel_info kernels;
    heed_error error;
    fprintf(stream, "heed %s\n", HEED_VERSION);
    if (heed_describe_kernels(HEED_ISA_BEST, &kernels, &error) == HEED_OK)
        fprintf(stream, "kernels: %s, with BLIS's %s microkernel (%zux%zu)\n", kernels.vector,
                kernels.blis, kernels.tile_rows, kernels.tile_columns);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive converts members' names to this encoding */
    argp_program_version_hook = print_version;
    argp_err_exit_status = EXIT_USAGE;
    argv[0] = "heed";

    heed_error error;
    const heed_status status = command_dispatch(
        argc, argv,
        "Computational studies of visual attention.\vStart with 'heed demo'. Every command takes "
        "--help.",
        COMMANDS, &error);
    return command_finish(status, &error);
}
