/* Errors that carry their context to the user, across the network if need be. */
#ifndef NETPROOF_BASE_ERROR_H
#define NETPROOF_BASE_ERROR_H

enum { ERROR_TEXT_BYTES = 400 };

struct error {
    char text[ERROR_TEXT_BYTES]; /* one line, safe to print */
    int code;                    /* an errno value, or 0 */
};

/* All of these return -1, so that a failing function can end with `return error_set(...)`. */
int error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* As error_set, with a code for the caller to act on. */
int error_with_code(struct error *err, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Appends ": " and the description of `code`. */
int error_sys(struct error *err, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts the text and ": " before the message that `err` already holds. */
int error_prefix(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
