#include "os/layer.h"

void os_stack_counters(struct stack_counters *counters)
{
    *counters = (struct stack_counters){ 0 };
}

void os_buffer_limits(struct buffer_limits *limits)
{
    (void)limits;
}
