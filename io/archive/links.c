#include "io/archive/links.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_HOPS = 8 };

typedef struct {
    const char *place;
    const char *own, *target; /* its place and its target's, simplified so that they compare */
    size_t name_start, archive_length;
    stated_class stated;
    bool reached;
} archive_link;

struct link_list {
    arena *owner;
    bool piped, sorted;
    size_t limit;
    buffer *links;    /* of archive_link; by target, once sorted */
    buffer *archives; /* of const char *: the files on the disk that hold them */
    size_t archives_read, links_reported;

    arena reading; /* of the current archive */
    member_reader *members;
    member current;
    file_path simple, alias; /* the current member's place, and its place through a link */
    buffer *content;
    bool loaded;
    buffer *matches; /* of archive_link *: those that lead to it, and are still to be given */
};

static void stop_reading(void *state) {
    link_list *list = state;
    arena_release(&list->reading);
    list->members = NULL;
}

heed_status links_create(arena *owner, bool piped, size_t limit, link_list **list,
                         heed_error *error) {
    link_list *fresh = *list = ARENA_NEW(owner, link_list, 1);
    TRY(arena_adopt(owner, fresh, stop_reading, error));
    *fresh = (link_list){.owner = owner, .piped = piped, .limit = limit};
    TRY(buffer_create(owner, &fresh->links, error));
    TRY(buffer_create(owner, &fresh->archives, error));
    TRY(buffer_create(owner, &fresh->content, error));
    return buffer_create(owner, &fresh->matches, error);
}

static size_t link_count(const link_list *list) {
    return list->links->size / sizeof(archive_link);
}

static heed_status add_archive(link_list *list, const member *link, heed_error *error) {
    const file_path path = path_format("%.*s", (int)link->archive_length, link->place);
    if (list->piped || (list->archives->size > 0 &&
                        strcmp(((const char **)buffer_end(list->archives))[-1], path.text) == 0))
        return HEED_OK;
    const char *kept = arena_printf(list->owner, "%s", path.text);
    TRY(arena_check(list->owner, error));
    return buffer_append(list->archives, &kept, sizeof kept, error);
}

heed_status links_add(link_list *list, const member *link, stated_class stated, heed_error *error) {
    const file_path own = path_simplify(link->place), target = path_simplify(link->target);
    const size_t length = strlen(target.text);
    /* A link back up the tree adds nothing. tar links a file that it is given twice to itself. */
    if (strncmp(own.text, target.text, length) == 0 && strchr("/", own.text[length]))
        return HEED_OK;
    const archive_link added = {arena_printf(list->owner, "%s", link->place),
                                arena_printf(list->owner, "%s", own.text),
                                arena_printf(list->owner, "%s", target.text),
                                (size_t)(link->name - link->place),
                                link->archive_length,
                                stated};
    TRY(arena_check(list->owner, error));
    TRY(buffer_append(list->links, &added, sizeof added, error));
    return add_archive(list, link, error);
}

static int compare_places(const void *a, const void *b) {
    return strcmp(((const archive_link *)a)->own, ((const archive_link *)b)->own);
}

static int compare_targets(const void *a, const void *b) {
    return strcmp(((const archive_link *)a)->target, ((const archive_link *)b)->target);
}

/* Points each link past any links that it names. */
static void sort_links(link_list *list) {
    archive_link *links = list->links->data;
    const size_t count = link_count(list);
    qsort(links, count, sizeof *links, compare_places);
    for (archive_link *link = links; link < links + count; link++)
        for (size_t hop = 0; hop < MAX_HOPS; hop++) {
            const archive_link *next = bsearch(&(archive_link){.own = link->target}, links, count,
                                               sizeof *links, compare_places);
            if (!next)
                break;
            link->target = next->target;
        }
    qsort(links, count, sizeof *links, compare_targets);
    list->sorted = true;
}

static heed_status add_matches(link_list *list, const char *target, heed_error *error) {
    archive_link *links = list->links->data, *end = links + link_count(list);
    const archive_link key = {.target = target};
    archive_link *link = bsearch(&key, links, link_count(list), sizeof key, compare_targets);
    while (link && link > links && compare_targets(link - 1, &key) == 0)
        link--;
    for (; link && link < end && compare_targets(link, &key) == 0; link++)
        TRY(buffer_append(list->matches, &link, sizeof(archive_link *), error));
    return HEED_OK;
}

/* Moves to the next member of the next archive, and lists the links that lead to it. */
static heed_status step(link_list *list, heed_error *error) {
    if (!list->members)
        TRY(members_open(&list->reading, ((const char **)list->archives->data)[list->archives_read],
                         &list->members, error));
    TRY(members_next(list->members, &list->current, error));
    if (!list->current.place) {
        stop_reading(list);
        list->archives_read++;
        return HEED_OK;
    }
    list->loaded = false;
    list->content->size = 0;
    file_path above = list->simple = path_simplify(list->current.place);
    if (!list->current.target)
        TRY(add_matches(list, above.text, error));
    for (char *slash; (slash = strrchr(above.text, '/'));) {
        *slash = '\0';
        TRY(add_matches(list, above.text, error));
    }
    return HEED_OK;
}

static heed_status give_match(link_list *list, linked_file *found, heed_error *error) {
    list->matches->size -= sizeof(archive_link *);
    archive_link *link = *(archive_link **)buffer_end(list->matches);
    const char *below = list->simple.text + strlen(link->target);
    if (link->reached && !*below)
        return FAIL(error, HEED_BAD_INPUT, "%s: links to a name that two members have",
                    link->place);
    if (!list->loaded && list->current.size <= list->limit)
        TRY(members_read(list->members, list->limit, list->content, error));
    list->loaded = link->reached = true;
    list->alias = path_format("%s%s", link->place, below);
    *found = (linked_file){{list->alias.text, list->alias.text + link->name_start,
                            list->current.size, list->current.target, link->archive_length},
                           {list->content->data, list->content->size},
                           link->stated};
    return HEED_OK;
}

heed_status links_next(link_list *list, linked_file *found, heed_error *error) {
    if (!list->sorted && link_count(list) > 0)
        sort_links(list);
    while (list->matches->size == 0 && list->archives_read < list->archives->size / sizeof(char *))
        TRY(step(list, error));
    if (list->matches->size > 0)
        return give_match(list, found, error);

    *found = (linked_file){0};
    while (!found->file.place && list->links_reported < link_count(list)) {
        const archive_link *link = (archive_link *)list->links->data + list->links_reported++;
        if (!link->reached)
            *found = (linked_file){{link->place, link->place + link->name_start, 0, link->target,
                                    link->archive_length},
                                   .stated = link->stated};
    }
    return HEED_OK;
}
