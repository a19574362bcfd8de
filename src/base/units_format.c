#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/units.h"

/* The number to so many decimals, without trailing zeros. */
static struct phrase trimmed(double value, int decimals)
{
    struct phrase number = phrase_of("%.*f", decimals, value);
    if (strchr(number.text, '.')) {
        size_t length = strlen(number.text);
        while (number.text[length - 1] == '0')
            length--;
        number.text[length - (number.text[length - 1] == '.')] = '\0';
    }
    return number;
}

/* Divides by `step` until the value is below it, and returns how often. */
static size_t scale(double *value, double step, size_t unit_count)
{
    size_t steps = 0;
    while (fabs(*value) >= step - 0.05 && steps + 1 < unit_count) {
        *value /= step;
        steps++;
    }
    return steps;
}

struct phrase format_rate(double bits_per_second)
{
    static const char *const units[] = { "bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s" };
    double value = bits_per_second;
    const char *const unit = units[scale(&value, 1000, COUNT_OF(units))];
    return phrase_of("%s %s", trimmed(value, fabs(value) < 10 ? 2 : 1).text, unit);
}

struct phrase format_bytes(uint64_t bytes)
{
    static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
    if (bytes < 10000 && (bytes == 0 || bytes % KIB != 0))
        return phrase_of("%" PRIu64 " %s", bytes, bytes == 1 ? "byte" : "bytes");
    double value = (double)bytes;
    const char *const unit = units[scale(&value, 1024, COUNT_OF(units))];
    return phrase_of("%s %s", trimmed(value, value < 100 ? 1 : 0).text, unit);
}

struct phrase format_duration(uint64_t ns)
{
    static const char *const units[] = { "ns", "us", "ms", "s" };
    double value = (double)ns;
    const char *const unit = units[scale(&value, 1000, COUNT_OF(units))];
    return phrase_of("%s %s", trimmed(value, value < 2 ? 2 : value < 100 ? 1 : 0).text, unit);
}

struct phrase format_percent_to(double fraction, int decimals)
{
    const double step = pow(10, -decimals);
    const double percent = fraction < 1 ? fmin(fraction * 100, 100 - step) : fraction * 100;
    if (percent > 0 && percent < step)
        return phrase_of("<%s%%", trimmed(step, decimals).text);
    return phrase_of("%s%%", trimmed(percent, decimals).text);
}

struct phrase format_percent(double fraction)
{
    const double percent = fabs(fraction * 100);
    return format_percent_to(fraction, percent < 0.01 ? 4 : percent < 1 ? 2 : 1);
}

struct phrase format_count(uint64_t count)
{
    const struct phrase digits = phrase_of("%" PRIu64, count);
    const size_t length = strlen(digits.text);
    struct phrase grouped = { "" };
    for (size_t i = 0; i < length; i++)
        TEXT_APPEND(grouped.text, "%s%c", i > 0 && (length - i) % 3 == 0 ? "," : "",
                    digits.text[i]);
    return grouped;
}

struct phrase format_plural(uint64_t count, const char *noun)
{
    return phrase_of("%s %s%s", format_count(count).text, noun, count == 1 ? "" : "s");
}

struct phrase format_quantity(enum quantity kind, uint64_t value)
{
    switch (kind) {
    case QUANTITY_BYTES:
        return format_bytes(value);
    case QUANTITY_RATE:
        return format_rate((double)value);
    case QUANTITY_SECONDS:
    case QUANTITY_DELAY:
        return format_duration(value);
    case QUANTITY_COUNT:
    case QUANTITY_FREQUENCY:
        break;
    }
    return phrase_of("%" PRIu64, value);
}
