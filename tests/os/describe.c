/* Usage: os-describe PEER [LOCAL]. Prints what the OS layer knows, and sends nothing. */
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "os/os.h"
#include "json/json.h"

static struct sockaddr_storage parse(const char *text)
{
    struct sockaddr_storage address = { 0 };
    const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST };
    struct addrinfo *found;
    if (text && getaddrinfo(text, NULL, &hints, &found) == 0) {
        memcpy(&address, found->ai_addr, found->ai_addrlen);
        freeaddrinfo(found);
    }
    return address;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_FAILURE;
    const struct sockaddr_storage peer = parse(argv[1]), local = parse(argv[2]);
    struct host host = { 0 };
    struct interface_counters interface;
    struct stack_counters stack;
    os_describe_host((const struct sockaddr *)&local, (const struct sockaddr *)&peer, &host);
    os_interface_counters(&host.link, &interface);
    os_stack_counters(&stack);
    json_t *all = record_to_json(&host_record, &host, JSON_STYLE_FULL);
    json_object_set_new(all, "interface",
                        record_to_json(&interface_counters_record, &interface, JSON_STYLE_FULL));
    json_object_set_new(all, "stack",
                        record_to_json(&stack_counters_record, &stack, JSON_STYLE_FULL));
    const int status = json_dumpf(all, stdout, JSON_INDENT(1));
    json_decref(all);
    return status < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
