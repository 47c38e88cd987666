/* How heed reports failure. The library never prints and never exits. */
#ifndef HEED_STATUS_H
#define HEED_STATUS_H

#include <heed/linkage.h>

typedef enum {
    HEED_OK = 0,
    HEED_BAD_ARGUMENT, /* an option is missing or out of range */
    HEED_BAD_INPUT,    /* a file's content is damaged, or not what is needed */
    HEED_CONFLICT,     /* the output is in use, or holds results made with other settings */
    HEED_SYSTEM,       /* the operating system, the network or a helper program refused */
    HEED_NO_MEMORY,
    HEED_DIVERGED,  /* training reached a value that is not finite */
    HEED_CANCELLED, /* the caller asked to stop; the same call resumes */
} heed_status;

/* Written only when a call fails: one line that names the file and the cause. */
typedef struct {
    char message[1024];
} heed_error;

#endif
