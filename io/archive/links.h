/* Links within archives. A link's target may come before or after it, and is not kept in memory, so
 * links are gathered while an input is read, and their archives are then read a second time. */
#ifndef HEED_IO_ARCHIVE_LINKS_H
#define HEED_IO_ARCHIVE_LINKS_H

#include "io/archive/members.h"
#include "io/labels/labelling.h"

typedef struct link_list link_list;

/* Those of a `piped` input cannot be followed. Targets past `limit` bytes are not read. */
heed_status links_create(arena *owner, bool piped, size_t limit, link_list **list,
                         heed_error *error);

/* `stated` comes back with the link. */
heed_status links_add(link_list *list, const member *link, stated_class stated, heed_error *error);

/* Valid until the next. */
typedef struct {
    member file; /* under the link's name; its `target` is set only if that was not reached */
    byte_span content;
    stated_class stated;
} linked_file;

/* After the last links_add, gives each file that a link leads to, as itself or as a folder above
 * it, and then each link that leads nowhere. Sets found->file.place to NULL after the last. */
heed_status links_next(link_list *list, linked_file *found, heed_error *error);

#endif
