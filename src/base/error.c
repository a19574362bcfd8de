#include "base/error.h"

#include <string.h>

#include "base/text.h"

/* Works on a copy, since the arguments may point into `err`. */
__attribute__((format(printf, 4, 0))) static void
describe(struct error *err, int code, const char *cause, const char *format, va_list args)
{
    struct error fresh = { .code = code };
    text_vformat(fresh.text, sizeof fresh.text, format, args);
    if (cause)
        TEXT_APPEND(fresh.text, ": %s", cause);
    *err = fresh;
}

int error_set(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    describe(err, 0, NULL, format, args);
    va_end(args);
    return -1;
}

int error_with_code(struct error *err, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    describe(err, code, NULL, format, args);
    va_end(args);
    return -1;
}

int error_sys(struct error *err, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    describe(err, code, strerror(code), format, args);
    va_end(args);
    return -1;
}

int error_prefix(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    describe(err, err->code, err->text, format, args);
    va_end(args);
    return -1;
}
