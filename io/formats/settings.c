#include "io/formats/settings.h"

#include "engine/core/spelling.h"
#include "io/fs/file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static heed_status assign_whole(const setting *target, const char *value, heed_error *error) {
    char *end;
    errno = 0;
    const unsigned long long number = strtoull(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end || errno != 0 || number > INT64_MAX)
        return FAIL(error, HEED_BAD_ARGUMENT, "%s must be a whole number, 0 or more, not '%s'",
                    target->name, value);
    if (target->count)
        *target->count = number;
    else
        *target->seed = number;
    return HEED_OK;
}

static heed_status assign_real(const setting *target, const char *value, heed_error *error) {
    /* After a zero, a comma cannot separate thousands. */
    const file_path text =
        strncmp(value, "0,", 2) == 0 ? path_format("0.%s", value + 2) : path_format("%s", value);
    char *end;
    *target->real = strtod(text.text, &end);
    if (end == text.text || *end || !isfinite(*target->real))
        return FAIL(error, HEED_BAD_ARGUMENT, "%s must be a number such as 0.1 or 3e-4, not '%s'",
                    target->name, value);
    return HEED_OK;
}

static heed_status assign_choice(const setting *target, const char *value, heed_error *error) {
    heed_error known = {""};
    for (unsigned i = 0; target->choices[i]; i++) {
        if (strcasecmp(value, target->choices[i]) == 0) {
            *target->choice = i;
            return HEED_OK;
        }
        error_write(&known, "%s%s%s", known.message, i ? ", " : "", target->choices[i]);
    }
    return FAIL(error, HEED_BAD_ARGUMENT, "%s must be one of %s, not '%s'", target->name,
                known.message, value);
}

heed_status setting_assign(const setting *target, const char *value, heed_error *error) {
    if (target->flag) {
        *target->flag = true;
        return HEED_OK;
    }
    if (!*value)
        return FAIL(error, HEED_BAD_ARGUMENT, "%s has no value", target->name);
    if (target->text) {
        *target->text = value;
        return HEED_OK;
    }
    if (target->texts)
        return buffer_append(target->texts, &value, sizeof value, error);
    if (target->choice)
        return assign_choice(target, value, error);
    return target->real ? assign_real(target, value, error) : assign_whole(target, value, error);
}

typedef struct {
    arena *owner;
    const setting *settings;
    bool *given;       /* (settings) */
    const char *value; /* of the current line */
    heed_status status;
    heed_error *error;
} settings_reader;

static heed_status refuse_unknown(const setting *settings, const char *name, heed_error *error) {
    spelling search = {name};
    for (const setting *known = settings; known->name; known++)
        spelling_offer(&search, known->name);
    if (search.nearest)
        return FAIL(error, HEED_BAD_INPUT, "unknown setting '%s'; did you mean '%s'?", name,
                    search.nearest);
    error_write(error, "unknown setting '%s'; the settings are", name);
    for (const setting *known = settings; known->name; known++)
        error_write(error, "%s %s%s", error->message, known->name, known[1].name ? "," : "");
    return HEED_BAD_INPUT;
}

/* A copy without surrounding quotes or a trailing comment. */
static char *copy_value(arena *owner, const char *value) {
    const char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (closing && strchr("#;", closing[1 + strspn(closing + 1, " \t")])) /* or the end */
        return arena_printf(owner, "%.*s", (int)(closing - value - 1), value + 1);
    size_t length = 0;
    while (value[length] && !(length > 0 && isblank((unsigned char)value[length - 1]) &&
                              strchr("#;", value[length])))
        length++;
    while (length > 0 && isspace((unsigned char)value[length - 1]))
        length--;
    return arena_printf(owner, "%.*s", (int)length, value);
}

static heed_status take(settings_reader *reader, const char *name, const char *value) {
    const setting *target = reader->settings;
    while (target->name && strcasecmp(target->name, name) != 0)
        target++;
    if (!target->name)
        return refuse_unknown(reader->settings, name, reader->error);
    bool *given = &reader->given[target - reader->settings];
    if (*given && !target->texts)
        return FAIL(reader->error, HEED_BAD_INPUT, "%s is set twice", target->name);
    *given = true;
    const char *kept = copy_value(reader->owner, value);
    TRY(arena_check(reader->owner, reader->error));
    return setting_assign(target, kept, reader->error);
}

static int on_pair(void *state, const char *section, const char *name, const char *value) {
    (void)section, (void)value;
    settings_reader *reader = state;
    reader->status = take(reader, name, reader->value);
    return reader->status == HEED_OK;
}

/* inih cuts a line at 200 bytes, which a long path exceeds, ends a value at a `;` even within
 * quotes, and joins an indented line to the one before. So it gets one line at a time, and no
 * value. */
static heed_status read_line(settings_reader *reader, const char *line) {
    line += strspn(line, " \t");
    const char *value = line + strcspn(line, *line == '[' ? "" : "=:");
    value += *value != '\0';
    reader->value = value + strspn(value, " \t");
    const file_path head = path_format("%.*s", (int)(value - line), line);
    if (strchr(";#", *line) || ini_parse_string(head.text, on_pair, reader) == 0)
        return HEED_OK;
    if (reader->status != HEED_OK)
        return reader->status;
    return FAIL(reader->error, HEED_BAD_INPUT, "expected 'name = value', not '%s'", line);
}

heed_status settings_read(arena *owner, const char *path, const setting *settings,
                          heed_error *error) {
    size_t count = 0;
    while (settings[count].name)
        count++;
    char *text;
    TRY(file_read_text(owner, path, &text, error));
    settings_reader reader = {owner, settings, ARENA_NEW(owner, bool, count), .error = error};
    TRY(arena_check(owner, error));

    for (size_t number = 1; *text; number++) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        if (read_line(&reader, line) != HEED_OK)
            return FAIL(error, HEED_BAD_INPUT, "%s, line %zu: %s", path, number, error->message);
    }
    for (size_t i = 0; i < count; i++)
        if (settings[i].required && !reader.given[i])
            return FAIL(error, HEED_BAD_INPUT, "%s: the setting '%s' is missing", path,
                        settings[i].name);
    return HEED_OK;
}
