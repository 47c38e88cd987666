#include "cli/command.h"

#include "cli/cluster.h"
#include "cli/display.h"
#include "cli/timeline.h"
#include "engine/core/arguments.h"
#include "engine/core/numbers.h"
#include "engine/core/spelling.h"
#include "io/fs/file.h"

#include <heed/ranks.h>

#include <argp.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 40, FIRST_KEY = 256 };

typedef struct {
    const char *operand_names;
    setting options[MAX_OPTIONS];
    bool given[MAX_OPTIONS];
    size_t option_count;
    invocation call;
} parse_state;

static void add_options(parse_state *parse, const setting *options) {
    for (; options && options->name; options++)
        parse->options[parse->option_count++] = *options;
}

static void check_complete(const parse_state *parse, struct argp_state *state) {
    const char *names = parse->operand_names;
    const size_t allowed = !names ? 0 : strstr(names, "...") ? SIZE_MAX : 1;
    if (parse->call.operand_count > allowed)
        argp_error(state, "unexpected argument '%s'", parse->call.operands[allowed]);
    if (names && parse->call.operand_count == 0)
        argp_error(state, "missing %s", names);
    for (size_t i = 0; i < parse->option_count; i++)
        if (parse->options[i].required && !parse->given[i])
            argp_error(state, "missing --%s %s", parse->options[i].name,
                       parse->options[i].value_name);
}

static error_t on_argument(int key, char *value, struct argp_state *state) {
    parse_state *parse = state->input;
    const size_t option = (size_t)key - FIRST_KEY;
    heed_error error;
    if (key == ARGP_KEY_ARGS) {
        parse->call.operands = (const char *const *)state->argv + state->next;
        parse->call.operand_count = (size_t)(state->argc - state->next);
    } else if (key == ARGP_KEY_SUCCESS) {
        check_complete(parse, state);
    } else if (option < parse->option_count) {
        parse->given[option] = true;
        if (setting_assign(&parse->options[option], value, &error) != HEED_OK)
            argp_error(state, "--%s", error.message);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* getopt refuses an unknown option before any hook of argp's, and suggests nothing. So this looks
 * first, and like getopt takes any beginning of a name for the name. */
static void catch_misspelling(const parse_state *parse, const struct argp *parser, char **argv) {
    for (char **word = argv + 1; *word && strcmp(*word, "--") != 0; word++) {
        if (strncmp(*word, "--", 2) != 0)
            continue;
        const size_t length = strcspn(*word + 2, "=");
        const file_path typed = path_format("%.*s", (int)length, *word + 2);
        spelling search = {typed.text};
        const setting *meant = NULL;
        spelling_offer(&search, "help");
        for (size_t i = 0; i < parse->option_count; i++) {
            spelling_offer(&search, parse->options[i].name);
            if (strncmp(parse->options[i].name, typed.text, length) == 0)
                meant = &parse->options[i];
        }
        if (meant && meant->value_name && !strchr(*word, '=') && word[1])
            word++; /* its value */
        if (!meant && search.nearest && strncmp("help", typed.text, length) != 0) {
            fprintf(stderr, "%s: unknown option '--%s'; did you mean '--%s'?\n", argv[0],
                    typed.text, search.nearest);
            argp_help(parser, stderr, ARGP_HELP_SEE, argv[0]);
            exit(EXIT_USAGE);
        }
    }
}

static void run_argp(parse_state *parse, int argc, char **argv, const char *help) {
    struct argp_option options[MAX_OPTIONS + 1] = {0};
    for (size_t i = 0; i < parse->option_count; i++) /* a group each keeps them in this order */
        options[i] = (struct argp_option){.name = parse->options[i].name,
                                          .key = FIRST_KEY + (int)i,
                                          .arg = parse->options[i].value_name,
                                          .doc = parse->options[i].help,
                                          .group = 1 + (int)i};
    const struct argp parser = {
        .options = options, .parser = on_argument, .args_doc = parse->operand_names, .doc = help};
    catch_misspelling(parse, &parser, argv);
    argp_parse(&parser, argc, argv, 0, NULL, parse);
}

int command_finish(heed_status status, heed_error *error) {
    heed_error late; /* a failed command still gets its timeline, and keeps its own message */
    const heed_status traced = timeline_finish(status == HEED_OK ? error : &late);
    status = status == HEED_OK ? traced : status;
    if (status == HEED_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = FAIL_ERRNO(error, "standard output", "write");
    if (status != HEED_OK)
        display_notice(error->message, NULL);
    cluster_leave();
    return status == HEED_OK             ? EXIT_SUCCESS
           : status == HEED_BAD_ARGUMENT ? EXIT_USAGE
                                         : EXIT_FAILURE;
}

/* Of the command that command_dispatch has chosen. */
static bool shares_work;

/* Of ranks that share work, only the first returns. The others assist it, each with a timeline of
 * its own. */
static void start(int argc, char **argv, const char *trace, heed_runtime *runtime) {
    heed_error error;
    size_t rank = 0;
    heed_status status = cluster_join(argc, argv, shares_work, runtime, &rank, &error);
    if (status == HEED_OK && trace)
        status = timeline_start(rank > 0 ? path_format("%s.%zu", trace, rank).text : trace, runtime,
                                &error);
    if (status == HEED_OK && rank == 0)
        return;
    runtime->on_progress = NULL;
    if (status == HEED_OK)
        status = heed_ranks_assist(runtime, &error);
    if (status != HEED_OK && rank > 0)
        error_write(&error, "rank %zu: %s", rank, error.message);
    exit(command_finish(status, &error));
}

static invocation read_arguments(int argc, char **argv, command_syntax syntax, const char **trace) {
    static const char *const KERNELS[] = {"best", "baseline", "avx2", "avx512", NULL};
    parse_state parse = {.operand_names = syntax.operands};
    heed_runtime *runtime = &parse.call.runtime;
    size_t threads = 0;
    bool quiet = false;
    add_options(&parse, syntax.options);
    add_options(
        &parse,
        (setting[]){
            {"threads", "N", "Threads to use (default: one for each core)", .count = &threads},
            {"kernels", "SET", "best (default), avx512, avx2 or baseline", .choice = &runtime->isa,
             .choices = KERNELS},
            {"trace", "FILE", "Write a timeline for Perfetto, and print each stage's share",
             .text = trace},
            {"quiet", NULL, "Show no progress", .flag = &quiet},
            {0},
        });

    run_argp(&parse, argc, argv, syntax.help);
    if (threads > MAX_THREADS) {
        fprintf(stderr, "%s: --threads must be at most %d\n", argv[0], MAX_THREADS);
        exit(EXIT_USAGE);
    }

    runtime->threads = (int)threads;
    runtime->on_progress = quiet ? NULL : display_progress;
    runtime->on_notice = display_notice;
    return parse.call;
}

void command_peek(int argc, char **argv, command_syntax syntax) {
    read_arguments(argc, argv, syntax, &(const char *){NULL});
}

invocation command_parse(int argc, char **argv, command_syntax syntax) {
    const char *trace = NULL;
    invocation call = read_arguments(argc, argv, syntax, &trace);
    start(argc, argv, trace, &call.runtime);
    return call;
}

typedef struct {
    const command *commands, *chosen;
    int position;
} dispatch_state;

static error_t on_command_name(int key, char *value, struct argp_state *state) {
    dispatch_state *dispatch = state->input;
    if (key == ARGP_KEY_NO_ARGS)
        argp_state_help(state, stderr, ARGP_HELP_SHORT_USAGE | ARGP_HELP_LONG | ARGP_HELP_EXIT_ERR);
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    spelling search = {value};
    for (dispatch->chosen = dispatch->commands; dispatch->chosen->name; dispatch->chosen++) {
        if (strcmp(dispatch->chosen->name, value) == 0)
            break;
        spelling_offer(&search, dispatch->chosen->name);
    }
    if (!dispatch->chosen->name && strcmp(value, "help") == 0)
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    if (!dispatch->chosen->name && search.nearest)
        argp_error(state, "unknown command '%s'; did you mean '%s'?", value, search.nearest);
    if (!dispatch->chosen->name)
        argp_error(state, "unknown command '%s'", value);
    dispatch->position = state->next - 1;
    state->next = state->argc; /* the rest is the command's */
    return 0;
}

heed_status command_dispatch(int argc, char **argv, const char *help, const command *commands,
                             heed_error *error) {
    struct argp_option listing[MAX_OPTIONS + 1] = {0};
    for (int i = 0; commands[i].name; i++)
        listing[i] = (struct argp_option){.name = commands[i].name,
                                          .flags = OPTION_DOC | OPTION_NO_USAGE,
                                          .doc = commands[i].summary,
                                          .group = 1 + i};
    const struct argp parser = {
        .options = listing, .parser = on_command_name, .args_doc = "COMMAND ...", .doc = help};
    dispatch_state dispatch = {.commands = commands, .chosen = commands};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &dispatch);

    char name[64];
    snprintf(name, sizeof name, "%s %s", argv[0], dispatch.chosen->name);
    argv[dispatch.position] = name;
    shares_work = dispatch.chosen->shares_work;
    return dispatch.chosen->run(argc - dispatch.position, argv + dispatch.position, error);
}
