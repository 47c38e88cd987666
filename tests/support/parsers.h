/* Every parser that heed wrote, with what must hold of its answer to any input. libFuzzer drives
 * these for minutes (tests/stress/fuzzer.c), and the tests with seeded mutations. */
#ifndef HEED_TESTS_SUPPORT_PARSERS_H
#define HEED_TESTS_SUPPORT_PARSERS_H

#include "io/fs/file.h"

typedef struct {
    const char *name; /* tests/stress/seeds makes a folder of sound inputs under each */
    heed_status (*read)(arena *owner, const char *path, heed_error *error);
} parser;

/* Ends with one that has no name. */
extern const parser PARSERS[];

/* Saves the input in `folder` and has the parser read it. Returns whether it was accepted. Aborts
 * if a property fails, or if a refusal does not name the file. */
bool parser_accepts(const parser *target, const char *folder, byte_span input);

#endif
