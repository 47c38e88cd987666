/* The properties of tests/support/parsers.c, on seeded mutations of sound files. */
#include "tests/support/parsers.h"

#include "engine/core/random.h"
#include "tests/support/support.h"

#include <stdlib.h>

enum { MUTANTS_PER_SEED = 400, MAX_EDITS = 3, MAX_RUN = 8 };

static size_t draw(random_stream *stream, size_t bound) {
    return (size_t)random_between(stream, 0, (double)bound);
}

/* Returns the new size, which is at most MAX_RUN more. */
static size_t mutate(random_stream *stream, uint8_t *bytes, size_t size) {
    static const char TELLING[] = "\0\xFF\"',;\t\r\n /\\.-=#{}[]0 19";
    const size_t at = draw(stream, size), run = min_size(1 + draw(stream, MAX_RUN), size - at);
    switch (draw(stream, 5)) {
    case 0:
        bytes[at] ^= (uint8_t)(1 << draw(stream, 8));
        return size;
    case 1:
        bytes[at] = (uint8_t)TELLING[draw(stream, sizeof TELLING - 1)];
        return size;
    case 2: /* repeats a run */
        memmove(bytes + at + run, bytes + at, size - at);
        return size + run;
    case 3: /* drops one */
        memmove(bytes + at, bytes + at + run, size - at - run);
        return size - run;
    default:
        return at;
    }
}

static size_t count_accepted_mutants(const parser *target, const char *seed_path) {
    byte_span seed;
    ASSERT_OK(file_map(test_arena, seed_path, &seed, &test_error));
    const char *folder = scratch("");
    cr_assert(parser_accepts(target, folder, seed), "%s is not sound", seed_path);
    uint8_t *bytes = NEW(uint8_t, seed.size + MAX_EDITS * MAX_RUN);
    size_t accepted = 0;
    for (size_t mutant = 0; mutant < MUTANTS_PER_SEED; mutant++) {
        random_stream stream = random_open(0, path_base(seed_path), mutant);
        size_t size = seed.size;
        memcpy(bytes, seed.data, size);
        for (size_t edits = 1 + draw(&stream, MAX_EDITS); edits > 0 && size > 0; edits--)
            size = mutate(&stream, bytes, size);
        accepted += parser_accepts(target, folder, (byte_span){bytes, size});
    }
    return accepted;
}

Test(parsers, every_mutant_is_read_soundly_or_refused_by_name) {
    shell_ok("'%s' seeds", realpath("tests/stress/seeds", NEW(char, PATH_MAX)));
    for (const parser *target = PARSERS; target->name; target++) {
        size_t accepted = 0;
        char *rest = shell_ok("ls seeds/%s/*", target->name);
        for (const char *name; *(name = strsep(&rest, "\n"));)
            accepted += count_accepted_mutants(target, scratch(name));
        cr_expect(accepted > 0, "no mutant reached the properties of %s", target->name);
    }
}
