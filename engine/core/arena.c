#include "engine/core/arena.h"

#include "engine/core/numbers.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

struct arena_item {
    struct arena_item *older;
    void *resource;
    void (*release)(void *); /* NULL for a mapping */
    size_t mapped_bytes;
};

static void release_item(const struct arena_item *item) {
    if (item->release)
        item->release(item->resource);
    else
        munmap(item->resource, item->mapped_bytes);
}

/* Returns the item's resource, or NULL if it is missing or cannot be listed. */
static void *keep(arena *owner, struct arena_item item) {
    struct arena_item *kept = item.resource ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        if (item.resource)
            release_item(&item);
        owner->exhausted = true;
        return NULL;
    }
    *kept = item;
    kept->older = owner->newest;
    owner->newest = kept;
    return item.resource;
}

/* Large blocks are mapped: they are zeroed by the thread that first uses them, and huge pages
 * spare the TLB while the kernels stream through weights. */
static void *allocate_large(arena *owner, size_t bytes) {
    const size_t mapped_bytes = round_up(bytes, HUGE_PAGE) + HUGE_PAGE;
    char *mapping =
        mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        mapping = NULL;
    if (!keep(owner, (struct arena_item){.resource = mapping, .mapped_bytes = mapped_bytes}))
        return NULL;
    madvise(mapping, mapped_bytes, MADV_HUGEPAGE);
    return mapping + (-(uintptr_t)mapping % HUGE_PAGE);
}

void *arena_allocate(arena *owner, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return keep(owner, (struct arena_item){0});
    if (bytes >= HUGE_PAGE)
        return allocate_large(owner, bytes);

    void *block = NULL;
    if (posix_memalign(&block, CACHE_LINE, max_size(bytes, 1)) == 0)
        memset(block, 0, bytes);
    return keep(owner, (struct arena_item){.resource = block, .release = free});
}

char *arena_printf(arena *owner, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    return keep(owner, (struct arena_item){.resource = text, .release = free});
}

heed_status arena_check(const arena *owner, heed_error *error) {
    return owner->exhausted ? FAIL_MEMORY(error) : HEED_OK;
}

heed_status arena_adopt(arena *owner, void *resource, void (*release)(void *), heed_error *error) {
    if (!keep(owner, (struct arena_item){.resource = resource, .release = release}))
        return FAIL_MEMORY(error);
    return HEED_OK;
}

void arena_release(arena *owner) {
    while (owner->newest) {
        struct arena_item *item = owner->newest;
        owner->newest = item->older;
        release_item(item);
        free(item);
    }
    owner->exhausted = false;
}
