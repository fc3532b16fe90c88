#include "table.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "example.h"

static const char BLANKS[] = " \t";
static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static _Noreturn void refuse_line(const table *file, const char *cause)
{
    stop("%s, line %zu: %s", file->path, file->line, cause);
}

static char *read_file(const char *path, size_t *length)
{
    FILE *stream = fopen(path, "rb");
    if (!stream) {
        stop("%s: %s", path, strerror(errno));
    }
    char *text = NULL;
    *length = 0;
    do {
        const size_t room = *length + BUFSIZ;
        char *grown = realloc(text, *length + room + 1);
        if (!grown) {
            stop("%s: out of memory", path);
        }
        text = grown;
        *length += fread(text + *length, 1, room, stream);
        if (ferror(stream)) {
            stop("%s: %s", path, strerror(errno));
        }
    } while (!feof(stream));
    (void)fclose(stream);
    text[*length] = '\0';
    return text;
}

/* Ends the line at LF, CR or both, and returns the next one, or null after the last. */
static char *cut_line(char *line)
{
    char *end = line + strcspn(line, "\r\n");
    char *next = !*end ? NULL : end + (strncmp(end, "\r\n", 2) == 0 ? 2 : 1);
    *end = '\0';
    return next;
}

table table_open(const char *path)
{
    size_t length = 0;
    table file = {.path = path, .text = read_file(path, &length), .most_rows = 1};
    if (strlen(file.text) < length) {
        for (char *line = file.text; line; line = cut_line(line)) {
            file.line++;
        }
        refuse_line(&file, "a zero byte, so the file is UTF-16 or not text: save it as UTF-8 CSV");
    }
    for (size_t i = 0; i < length; i++) {
        file.most_rows += file.text[i] == '\n' || file.text[i] == '\r';
    }
    const size_t mark = strlen(BYTE_ORDER_MARK);
    file.unread = file.text + (strncmp(file.text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0);
    return file;
}

void table_close(table *file)
{
    free(file->text);
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1])) {
        text[--length] = '\0';
    }
    return text;
}

static bool has_unquoted(const char *line, char wanted)
{
    bool is_quoted = false;
    for (; *line && (is_quoted || *line != wanted); line++) {
        is_quoted ^= *line == '"';
    }
    return *line != '\0';
}

/* Takes the quotes off a field in place, and returns what follows it. */
static char *unquote(const table *file, char *field)
{
    char *next = field + 1;
    while (*next != '"' || next[1] == '"') {
        if (!*next) {
            refuse_line(file, "a quote is not closed");
        }
        next += *next == '"';
        *field++ = *next++;
    }
    *field = '\0';
    return next + 1;
}

static void split(table *file, char *line)
{
    if (has_unquoted(line, ';')) {
        refuse_line(file, "a semicolon: separate fields by commas or blanks, with decimal points");
    }
    const char *separator = has_unquoted(line, ',') ? "," : has_unquoted(line, '\t') ? "\t" : " ";
    file->field_count = 0;
    for (bool is_last = false; !is_last;) {
        if (file->field_count == MOST_FIELDS) {
            refuse_line(file, "too many fields");
        }
        char *field = line + strspn(line, BLANKS);
        const bool is_quoted = *field == '"';
        char *rest = is_quoted ? unquote(file, field) : field;
        char *end = rest + strcspn(rest, separator);
        is_last = !*end;
        *end = '\0';
        if (is_quoted && *trim(rest)) {
            refuse_line(file, "text follows a closing quote");
        }
        file->fields[file->field_count++] = trim(field);
        line = end + 1;
    }
}

bool table_next_row(table *file)
{
    while (file->unread) {
        char *line = file->unread;
        file->unread = cut_line(line);
        file->line++;
        /* A spreadsheet saves a blank row as its commas. */
        if (line[strspn(line, " \t,")]) {
            split(file, trim(line));
            return true;
        }
    }
    return false;
}

void table_require_fields(const table *file, size_t count)
{
    if (file->field_count != count) {
        stop("%s, line %zu: expected %zu fields, but found %zu%s", file->path, file->line, count,
             file->field_count,
             file->field_count > count ? ": remove extra columns, and use no decimal commas" : "");
    }
}

bool table_is_missing(const table *file, size_t field)
{
    static const char *const SPELLINGS[] = {"", "NA", "N/A", "#N/A", "NaN", "-NaN", "null", "none"};
    for (size_t i = 0; i < sizeof SPELLINGS / sizeof *SPELLINGS; i++) {
        if (strcasecmp(file->fields[field], SPELLINGS[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_infinite(const char *text)
{
    char *end = NULL;
    return isinf(strtod(text, &end)) && !*end;
}

bool table_is_header(const table *file)
{
    for (size_t field = 0; field < file->field_count; field++) {
        const char *text = file->fields[field];
        while (*text && !isalnum((unsigned char)*text)) {
            text++;
        }
        if (isdigit((unsigned char)*text) || is_infinite(text) || table_is_missing(file, field)) {
            return false;
        }
    }
    return true;
}

double table_number(const table *file, size_t field)
{
    const char *text = file->fields[field];
    char *end = NULL;
    const double value = strtod(text, &end);
    const char *cause = NULL;
    if (table_is_missing(file, field)) {
        cause = "is a missing value";
    } else if (is_infinite(text)) {
        cause = "is infinite, or too large";
    } else if (strpbrk(text, ", \t") && isdigit((unsigned char)text[strspn(text, "+-")])) {
        cause = "is not a number: use no decimal commas, thousands separators or units";
    } else if (*end || text[strspn(text, "0123456789+-.eE")]) {
        cause = "is not a number";
    }
    if (cause) {
        stop("%s, line %zu: field %zu, \"%.40s\", %s", file->path, file->line, field + 1, text,
             cause);
    }
    return value;
}
