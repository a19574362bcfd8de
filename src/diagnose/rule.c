#include "diagnose/rule.h"

#include <string.h>

static void add_sentence(char *to, size_t size, const char *format, va_list args)
    __attribute__((format(printf, 3, 0)));

static void add_sentence(char *to, size_t size, const char *format, va_list args)
{
    char sentence[sizeof((struct finding *)0)->evidence];
    text_vformat(sentence, sizeof sentence, format, args);
    text_append(to, size, "%s%s", to[0] ? " " : "", sentence);
}

void add_evidence(struct finding *finding, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_sentence(finding->evidence, sizeof finding->evidence, format, args);
    va_end(args);
}

void add_advice(struct finding *finding, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_sentence(finding->advice, sizeof finding->advice, format, args);
    va_end(args);
}

bool backs_off_on_loss(const struct facts *facts)
{
    return strncmp(facts->result->summary.congestion, "bbr", 3) != 0;
}

uint64_t counted_at(const struct facts *facts, enum end end, size_t counter_offset)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < facts->result->trial_count; i++) {
        const char *counters = (const char *)&facts->result->trials[i].ends[end].interface;
        sum += u64_or(*(const struct opt_u64 *)(const void *)(counters + counter_offset), 0);
    }
    return sum;
}
